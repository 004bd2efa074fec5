from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from kinetune_api import metrics
from kinetune_api.access import Authenticated, Public
from kinetune_api.problems import DOCUMENTED
from kinetune_core.fields import Reply

router = APIRouter(tags=["health"])


class Health(Reply):
    status: Literal["live", "ready"]


@router.get("/health/live")
async def live() -> Health:
    return Health(status="live")


@router.get("/health/ready", responses={503: DOCUMENTED[503]})
def ready(service: Public) -> Health:
    """Ready means that the database answers. The broker is not needed: jobs wait for it in the database."""
    with service.database.read() as db:
        db.execute(select(1))
    return Health(status="ready")


@router.get("/metrics", response_class=Response, responses=DOCUMENTED)
def read_metrics(context: Authenticated) -> Response:
    """For Prometheus, with a `metrics` or an ops token."""
    if context.caller.role != "metrics":
        context.caller.require_ops()
    return Response(metrics.exposition(context.service.database), media_type=CONTENT_TYPE_LATEST)
