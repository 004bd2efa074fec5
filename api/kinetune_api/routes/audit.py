from typing import Annotated

from fastapi import APIRouter, Query

from kinetune_api.access import Ops
from kinetune_core.audit import service as audit
from kinetune_core.audit.schemas import AuditFilter, AuditView
from kinetune_core.db.paging import Page

router = APIRouter(tags=["audit"])


@router.get("/audit")
def read_audit_log(context: Ops, query: Annotated[AuditFilter, Query()]) -> Page[AuditView]:
    """Who read or changed whose data, newest first. A read appears within 2 s."""
    with context.read() as db:
        return audit.page(db, query)
