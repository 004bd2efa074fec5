"""Which event each webhook is sent next, and when. A worker holds a webhook for one delivery at a time, by a lease."""

import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from kinetune_core.db.columns import now
from kinetune_core.events import feed
from kinetune_core.events.schemas import WebhookData, WebhookMessage
from kinetune_core.events.table import Event, Feed, Webhook

#: The wait after a failure doubles from the first of these up to the second.
_FIRST_RETRY_S = 1
_LONGEST_RETRY_S = 3600
#: An event that fails when it is older than this is passed over, so that it cannot hold up the rest for ever.
GIVE_UP_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class Delivery:
    webhook_key: int
    webhook_id: str
    url: str
    secret: str = field(repr=False)
    event_id: str
    event_number: int
    message: WebhookMessage
    failures_before: int
    #: It also tells this lease from a later one.
    leased_until: datetime


def due_webhooks(db: Session) -> list[int]:
    """Return the keys of the webhooks that have events to come, and that no worker holds, longest due first."""
    is_behind = (Feed.cohort_key == Webhook.cohort_key) & (Feed.last_number > Webhook.position)
    due = select(Webhook.key).join(Feed, is_behind).where(Webhook.due_at <= now())
    return list(db.scalars(due.order_by(Webhook.due_at)))


def claim(db: Session, webhook_key: int, lease_s: float) -> Delivery | None:
    """Take a webhook's next event. Return `None` if it has none, is not due, or is another worker's."""
    due = select(Webhook).where(Webhook.key == webhook_key, Webhook.due_at <= now())
    if (webhook := db.scalar(due.with_for_update(skip_locked=True))) is None:
        return None
    # This is read first, so that every event up to it is visible below.
    last_number = feed.last_number(db, webhook.cohort_key)
    later = feed.after(webhook.cohort_key, webhook.position)
    event = db.scalar((later.where(Event.type.in_(webhook.types)) if webhook.types else later).limit(1))
    if event is None:
        webhook.position = last_number
        return None
    webhook.due_at = now() + timedelta(seconds=lease_s)
    data = WebhookData(
        cohort=webhook.cohort.id, person=event.person, recording=event.recording, model_version=event.model_version
    )
    return Delivery(
        webhook_key=webhook.key,
        webhook_id=webhook.id,
        url=webhook.url,
        secret=webhook.secret,
        event_id=event.id,
        event_number=event.number,
        message=WebhookMessage(type=event.type, timestamp=event.at, data=data),
        failures_before=webhook.failures,
        leased_until=webhook.due_at,
    )


def finish(db: Session, delivery: Delivery, error: str | None) -> None:
    """Record how a try went, unless its lease has run out and another worker has taken over."""
    held = update(Webhook).filter_by(key=delivery.webhook_key, due_at=delivery.leased_until)
    if error is None:
        db.execute(held.values(position=delivery.event_number, due_at=now(), failures=0, last_error=None))
        return
    if delivery.message.timestamp < now() - GIVE_UP_AFTER:
        held = held.values(position=delivery.event_number, due_at=now())
    else:
        held = held.values(due_at=now() + timedelta(seconds=retry_delay_s(delivery.failures_before)))
    db.execute(held.values(failures=delivery.failures_before + 1, last_error=error))


def retry_delay_s(failures_before: int) -> float:
    """Return the wait before the next try. Its jitter spreads out the webhooks that one outage stopped together."""
    doubled_s = _FIRST_RETRY_S * 2 ** min(failures_before, 20)
    return min(doubled_s, _LONGEST_RETRY_S) * random.uniform(0.8, 1)
