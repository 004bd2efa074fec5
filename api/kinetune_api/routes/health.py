from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from kinetune_api import metrics
from kinetune_api.access import Anyone, Using
from kinetune_api.problems import DOCUMENTED

router = APIRouter(tags=["health"])


@router.get("/health/live")
async def live() -> dict[str, str]:
    return {"status": "live"}


@router.get("/health/ready", responses={503: DOCUMENTED[503]})
def ready(service: Using) -> dict[str, str]:
    """Ready means that the database answers. The broker is not needed: jobs wait for it in the database."""
    with service.database.read() as db:
        db.execute(select(1))
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses=DOCUMENTED)
def read_metrics(service: Using, caller: Anyone) -> Response:
    """For Prometheus, with a `metrics` or an ops token."""
    if caller.role != "metrics":
        caller.require_ops()
    return Response(metrics.exposition(service.database), media_type=CONTENT_TYPE_LATEST)
