"""Writing and reading the audit log. A change is recorded in its own transaction, and reads every few seconds."""

from collections import deque
from collections.abc import Sequence
from datetime import datetime
from time import monotonic

from cachetools import LRUCache
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from kinetune_core.audit.schemas import AuditEvent, AuditFilter, AuditView
from kinetune_core.audit.table import AuditEntry
from kinetune_core.db.columns import now
from kinetune_core.db.database import Database, Transaction
from kinetune_core.db.paging import Page, page_of

#: The same read by the same token within this time, such as a stream of predictions, is one entry.
_SAME_READ_S = 600
_MAX_BUFFERED = 100_000
_EVENT_COLUMNS = [column.name for column in AuditEntry.__table__.columns if column.name not in ("key", "at")]


def record(db: Transaction, events: Sequence[tuple[AuditEvent, datetime]]) -> None:
    """Add an entry for each event, at its time. Once the transaction commits, the events are marked as recorded."""

    def mark_recorded() -> None:
        for event, _ in events:
            event.is_recorded = True

    if events:
        rows = [{name: getattr(event, name) for name in _EVENT_COLUMNS} | {"at": at} for event, at in events]
        db.connection().execute(insert(AuditEntry), rows)
        db.after_commit.append(mark_recorded)


class ReadBuffer:
    """Audit events of requests that changed nothing, waiting to be written in one batch.

    One thread calls `add`, and another calls `flush`.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[tuple[AuditEvent, datetime]] = deque(maxlen=_MAX_BUFFERED)
        self._skip_repeats_until: LRUCache[tuple[str | None, ...], float] = LRUCache(_MAX_BUFFERED)

    def add(self, event: AuditEvent) -> None:
        key = event.token_id, event.action, event.cohort, event.person, event.subject
        at = monotonic()
        if self._skip_repeats_until.get(key, at) <= at:
            self._skip_repeats_until[key] = at + _SAME_READ_S
            self._waiting.append((event, now()))

    def flush(self) -> None:
        events = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not events:
            return
        try:
            with self._database.write() as db:
                record(db, events)
        except Exception:
            self._waiting.extendleft(reversed(events))
            raise


def page(db: Session, request: AuditFilter) -> Page[AuditView]:
    query = select(AuditEntry).filter_by(**request.model_dump(include={"cohort", "person"}, exclude_none=True))
    return page_of(db, query, AuditEntry.key, request, AuditView.model_validate, newest_first=True)
