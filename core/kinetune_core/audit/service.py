"""A change is on record in its own transaction. Reads are gathered, and written every few seconds."""

from collections import deque
from time import monotonic

from cachetools import LRUCache
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from kinetune_core.audit.schemas import Act, AuditFilter, AuditView, unrecorded
from kinetune_core.audit.table import AuditEntry
from kinetune_core.db.columns import now
from kinetune_core.db.database import Database
from kinetune_core.db.paging import Page, page_of

#: The same read by the same token within this time, such as a stream of predictions, is one entry.
_SAME_READ_S = 600
_MAX_HELD = 100_000


class Reads:
    """`add` is for one thread, and `flush` for another."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[dict[str, object]] = deque(maxlen=_MAX_HELD)
        self._seen: LRUCache[tuple[str | None, ...], float] = LRUCache(_MAX_HELD)

    def add(self, act: Act) -> None:
        key, at = (act.token_id, act.action, act.cohort, act.person, act.subject), monotonic()
        if self._seen.get(key, at) <= at:
            self._seen[key] = at + _SAME_READ_S
            self._waiting.append(vars(act) | {"at": now()})

    def flush(self) -> None:
        rows = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            if rows:
                with self._database.write() as db:
                    db.execute(insert(AuditEntry), rows)
        except Exception:
            self._waiting.extendleft(reversed(rows))
            raise


def concerns(**names: str | None) -> None:
    """Name what a request acts on, where its path does not."""
    for act in unrecorded.get(()):
        vars(act).update(names)


def page(db: Session, request: AuditFilter) -> Page[AuditView]:
    query = select(AuditEntry).filter_by(**request.model_dump(include={"cohort", "person"}, exclude_none=True))
    return page_of(db, query, AuditEntry.key, request, AuditView.model_validate, newest_first=True)
