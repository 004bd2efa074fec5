"""Adding, listing and removing a cohort's webhooks."""

import base64
import secrets

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.events import feed
from kinetune_core.events.schemas import NewWebhook, WebhookCreate, WebhookView
from kinetune_core.events.table import Webhook

MAX_WEBHOOKS = 10


def create(db: Session, cohort: Cohort, request: WebhookCreate) -> NewWebhook:
    """Add a webhook, which is sent the events from now on."""
    if (db.scalar(select(func.count()).where(Webhook.cohort_key == cohort.key)) or 0) >= MAX_WEBHOOKS:
        raise Conflict("too_many", f"A cohort may have {MAX_WEBHOOKS} webhooks. Delete one first.")
    webhook = Webhook(
        cohort_key=cohort.key,
        url=str(request.url),
        types=request.types,
        secret="whsec_" + base64.b64encode(secrets.token_bytes(32)).decode(),
        position=feed.last_number(db, cohort.key),
        due_at=now(),
    )
    db.add(webhook)
    db.flush()
    return NewWebhook.model_validate(webhook)


def page(db: Session, cohort: Cohort, request: PageRequest) -> Page[WebhookView]:
    query = select(Webhook).filter_by(cohort_key=cohort.key)
    return page_of(db, query, Webhook.key, request, WebhookView.model_validate)


def remove(db: Session, cohort: Cohort, webhook_id: str) -> None:
    if (webhook := db.scalar(select(Webhook).filter_by(cohort_key=cohort.key, id=webhook_id))) is None:
        raise NotFound("not_found", f"Cohort {cohort.id!r} has no webhook {webhook_id!r}.")
    db.delete(webhook)
