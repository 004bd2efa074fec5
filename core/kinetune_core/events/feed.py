"""Writing and reading a cohort's feed."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta

from sqlalchemy import Insert, Select, insert, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.batches import delete_in_batches
from kinetune_core.db.columns import now
from kinetune_core.db.database import Database
from kinetune_core.db.paging import Page, PageRequest
from kinetune_core.db.statements import Upsert, upsert
from kinetune_core.events.schemas import EventView, NewEvent
from kinetune_core.events.table import Event, Feed

KEPT_FOR = timedelta(days=30)
_INSERT = insert(Event)


def append(db: Session, events: Sequence[NewEvent]) -> None:
    """Number and store events, as the last step of their transaction.

    Counting locks the feed's row until the commit. So events become visible in the order of their numbers, and a
    reader's cursor never passes one that has yet to commit.
    """
    if not events:
        return
    db.flush()
    connection = db.connection()
    for event in sorted(events, key=lambda each: each.cohort_key):
        number = connection.scalar(upsert(db, Feed, _counting), {"cohort_key": event.cohort_key, "last_number": 1})
        connection.execute(_INSERT, asdict(event) | {"number": number})


def _counting(new: Upsert) -> Insert:
    counted = new.on_conflict_do_update(index_elements=[Feed.cohort_key], set_={"last_number": Feed.last_number + 1})
    return counted.returning(new.table.c.last_number)


def skip_ahead(db: Session) -> None:
    """Number all later events above any that readers saw before a backup was restored.

    Counting restarts from the microseconds since 1970, which rise faster than any feed.
    """
    microseconds = round(now().timestamp() * 1e6)
    for cohort_key in db.scalars(select(Cohort.key)).all():
        db.merge(Feed(cohort_key=cohort_key, last_number=max(microseconds, last_number(db, cohort_key))))


def last_number(db: Session, cohort_key: int) -> int:
    return db.scalar(select(Feed.last_number).filter_by(cohort_key=cohort_key)) or 0


def after(cohort_key: int, number: int) -> Select[Event]:
    """Select a cohort's later events, in order."""
    return select(Event).where(Event.cohort_key == cohort_key, Event.number > number).order_by(Event.number)


def page(db: Session, cohort: Cohort, request: PageRequest) -> Page[EventView]:
    """Return the events after the cursor. Any page with events has a `next`, from which to poll for more."""
    events = db.scalars(after(cohort.key, int(request.cursor or 0)).limit(request.limit)).all()
    following = str(events[-1].number) if events else None
    return Page(items=[EventView.model_validate(each) for each in events], next=following)


def delete_old(database: Database) -> None:
    delete_in_batches(database, Event, Event.at < now() - KEPT_FOR)
