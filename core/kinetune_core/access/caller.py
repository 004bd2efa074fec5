"""The authenticated caller, and the permission checks on them. Refusals never reveal whether the thing exists."""

from dataclasses import dataclass
from datetime import datetime

from kinetune_core.errors import Forbidden
from kinetune_core.people.schemas import PersonRef
from kinetune_ml.reading import Platform


@dataclass(frozen=True)
class Caller:
    role: str
    #: `None` stands for every cohort.
    cohorts: frozenset[str] | None = None
    #: The one person that a device speaks for.
    person: PersonRef | None = None
    platform: Platform | None = None
    token_id: str | None = None
    owner: str | None = None
    expires_at: datetime | None = None

    @property
    def is_device(self) -> bool:
        return self.role == "device"

    def require_ops(self) -> None:
        if self.role != "ops":
            raise Forbidden("forbidden", f"This needs an ops token, not a {self.role} token.")

    def require_staff(self) -> None:
        if self.role not in ("ops", "clinician"):
            raise Forbidden("forbidden", f"This needs a clinician or ops token, not a {self.role} token.")

    def require_cohort(self, cohort_id: str) -> None:
        if self.cohorts is not None and cohort_id not in self.cohorts:
            raise Forbidden("forbidden", "This token is for another cohort.")

    def reach(self, cohort_id: str, person_id: str) -> PersonRef:
        """Return a reference to a person, or raise `Forbidden` if this caller may not act on them."""
        self.require_cohort(cohort_id)
        if self.person and self.person.person_id != person_id:
            raise Forbidden("forbidden", "This token is for another person.")
        return self.person or PersonRef(cohort_id, person_id)


#: Whoever can run commands against the database needs no token.
OPERATOR = Caller("ops", owner="command line")
