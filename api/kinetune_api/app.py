from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from kinetune_api import problems
from kinetune_api.body_limit import BodyLimit
from kinetune_api.routes import cohorts, health, jobs, models, people, predictions, recordings, templates, tokens
from kinetune_api.service import Service
from kinetune_core.logs import configure_logging
from kinetune_core.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    configure_logging(settings)
    app = FastAPIOffline(
        title="Kinetune",
        version=version("kinetune"),
        summary="Personalised human activity recognition.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = Service(settings)
    app.state.service.models.warm()
    app.add_middleware(BodyLimit)
    problems.install(app)
    # Routes are tried in order, so the busiest come first.
    for module in (predictions, recordings, people, cohorts, models, templates, jobs, tokens):
        app.include_router(module.router, prefix="/v1", responses=problems.DOCUMENTED)
    app.include_router(health.router)
    return app
