from fastapi import APIRouter
from sqlalchemy import select

from kinetune_api.access import Using
from kinetune_api.problems import DOCUMENTED

router = APIRouter(prefix="/health", tags=["health"])


@router.get("/live")
async def live() -> dict[str, str]:
    return {"status": "live"}


@router.get("/ready", responses={503: DOCUMENTED[503]})
def ready(service: Using) -> dict[str, str]:
    """Ready means that the database answers. The broker is not needed: jobs wait for it in the database."""
    with service.database.read() as db:
        db.execute(select(1))
    return {"status": "ready"}
