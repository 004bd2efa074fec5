from collections.abc import Iterator
from contextlib import contextmanager

from kinetune_core.audit import service as audit
from kinetune_core.audit.schemas import AuditEvent
from kinetune_core.db.columns import now
from kinetune_core.db.database import Database
from kinetune_core.events import feed
from kinetune_core.periodic import every
from kinetune_core.workflows.caches import RECHECK_S, Caches
from kinetune_core.workflows.unit_of_work import UnitOfWork

_SCRUB_RETRY_S = 5


class Backend:
    """The database and its caches, as one process holds them. Workflows run in its units of work."""

    def __init__(self, database: Database, model_megabytes: int = 64) -> None:
        self.database = database
        self.caches = Caches(database, model_megabytes)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Revalidate the caches, and retry any deferred `Database.scrub`, in the background until the block ends."""
        with every(RECHECK_S, self.caches.recheck), every(_SCRUB_RETRY_S, self.database.finish_scrub):
            yield

    @contextmanager
    def unit_of_work(self, *audit_events: AuditEvent | None) -> Iterator[UnitOfWork]:
        """Open a transaction that commits on leaving the block, together with any audit events not yet recorded."""
        unrecorded = [event for event in audit_events if event and not event.is_recorded]
        with self.database.write() as db:
            work = UnitOfWork(db, unrecorded, self.database, self.caches.invalidations)
            yield work
            audit.record(db, [(event, now()) for event in unrecorded])
            feed.append(db, work.events)
