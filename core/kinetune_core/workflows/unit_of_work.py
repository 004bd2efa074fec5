from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kinetune_core.audit.schemas import AuditEvent
from kinetune_core.db.database import Database, Transaction
from kinetune_core.events.schemas import NewEvent
from kinetune_core.jobs.results import JobResult
from kinetune_core.ttl_cache import Invalidations


@dataclass(frozen=True)
class UnitOfWork:
    """One transaction, and the audit events of the requests that it serves, which commit with it."""

    db: Transaction
    audit_events: Sequence[AuditEvent]
    #: For what follows the commit.
    database: Database
    invalidations: Invalidations
    #: For the cohorts' feeds. They too commit with the transaction.
    events: list[NewEvent] = field(default_factory=list)

    def set_audit_subject(self, cohort_id: str | None, person_id: str | None) -> None:
        """Set the cohort and person of the audit events, for a request whose path does not name them."""
        for event in self.audit_events:
            event.cohort, event.person = cohort_id, person_id


#: The last step of a job, run in the transaction that ends it.
Commit = Callable[[UnitOfWork], JobResult]
