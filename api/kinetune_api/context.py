from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from kinetune_api.service import Service
from kinetune_core.access.caller import Caller
from kinetune_core.audit.schemas import AuditEvent
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person
from kinetune_core.workflows.unit_of_work import UnitOfWork


@dataclass(frozen=True)
class Context:
    """An authenticated request's caller and audit event, with methods that open its database transactions."""

    service: Service
    caller: Caller
    #: `None` if the route touches no one's data.
    audit_event: AuditEvent | None

    def read(self) -> AbstractContextManager[Session]:
        return self.service.database.read()

    @contextmanager
    def read_person(self, ref: PersonRef) -> Iterator[tuple[Session, Person]]:
        with self.read() as db:
            yield db, people.get(db, ref)

    def unit_of_work(self) -> AbstractContextManager[UnitOfWork]:
        """Open a transaction, which also records the request in the audit log."""
        return self.service.backend.unit_of_work(self.audit_event)
