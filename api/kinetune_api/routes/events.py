from typing import Annotated

from fastapi import APIRouter, Query

from kinetune_api.access import Authenticated, OpsCohort, PathId, StaffCohort
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.events import feed, webhooks
from kinetune_core.events.schemas import EventView, NewWebhook, WebhookCreate, WebhookView

router = APIRouter(prefix="/cohorts/{cohort}", tags=["events"])


@router.get("/events")
def list_events(
    context: Authenticated, cohort_id: StaffCohort, query: Annotated[PageRequest, Query()]
) -> Page[EventView]:
    """What has happened in the last 30 days, in order. To poll, keep the last `next` that was not null."""
    with context.read() as db:
        return feed.page(db, cohorts.get(db, cohort_id), query)


@router.post("/webhooks", status_code=201)
def create_webhook(context: Authenticated, cohort_id: OpsCohort, body: WebhookCreate) -> NewWebhook:
    """Have the cohort's events posted to an address from now on, with Standard Webhooks signatures."""
    with context.unit_of_work() as work:
        return webhooks.create(work.db, cohorts.get(work.db, cohort_id), body)


@router.get("/webhooks")
def list_webhooks(
    context: Authenticated, cohort_id: OpsCohort, query: Annotated[PageRequest, Query()]
) -> Page[WebhookView]:
    with context.read() as db:
        return webhooks.page(db, cohorts.get(db, cohort_id), query)


@router.delete("/webhooks/{webhook}", status_code=204)
def delete_webhook(context: Authenticated, cohort_id: OpsCohort, webhook: PathId) -> None:
    with context.unit_of_work() as work:
        webhooks.remove(work.db, cohorts.get(work.db, cohort_id), webhook)
