import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from kinetune_api import problems
from kinetune_api.body_limit import BodyLimit
from kinetune_api.observation import Observed
from kinetune_api.routes import (
    adherence,
    audit,
    cohorts,
    events,
    health,
    jobs,
    models,
    people,
    predictions,
    recordings,
    sessions,
    sign_in,
    templates,
    tokens,
)
from kinetune_api.service import Service
from kinetune_api.shortcut import Shortcut
from kinetune_core.logs import configure_logging
from kinetune_core.settings import Settings
from kinetune_core.warm_up import warm_up

BUSIEST_ROUTES = ("predict", "upload_recording")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # A JSON window is hundreds of lists, so by default each request would set off a garbage collection.
    gc.freeze()
    gc.set_threshold(20_000)
    with app.state.service.running():
        yield


def create_app(settings: Settings | None = None) -> ASGIApp:
    """Build the ASGI app. A request passes `Observed`, `BodyLimit` and `Shortcut`, in that order, and then FastAPI."""
    settings = settings or Settings()
    configure_logging(settings)
    service = Service(settings)
    warm_up(service.database)
    app: ASGIApp = Shortcut(create_routes(service), BUSIEST_ROUTES)
    app = BodyLimit(app)
    return Observed(app, service.audited_reads)


def create_routes(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title="Kinetune",
        version=version("kinetune"),
        summary="Personalised human activity recognition.",
        redoc_url=None,
        lifespan=_lifespan,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    problems.install(app)
    # Routes are tried in order, so the busiest come first.
    for module in (
        predictions,
        recordings,
        sessions,
        people,
        adherence,
        cohorts,
        models,
        templates,
        jobs,
        events,
        tokens,
        sign_in,
        audit,
    ):
        app.include_router(module.router, prefix="/v1", responses=problems.DOCUMENTED)
    app.include_router(health.router)
    app.mount("/console", StaticFiles(packages=[("kinetune_api", "console")], html=True))
    # Starlette's own redirect to the slash would name http, behind a proxy that speaks HTTPS.
    for path in ("/", "/console"):
        app.add_route(path, lambda _: RedirectResponse("/console/"), include_in_schema=False)
    return app
