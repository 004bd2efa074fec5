"""Names for the groups of cached answers that one change can outdate."""

from collections.abc import Hashable

from kinetune_core.people.schemas import PersonRef

#: Who holds each token.
TOKENS: Hashable = "tokens"


def of_cohort(cohort_id: str) -> Hashable:
    """Return the scope of the cached model choices of all of a cohort's people."""
    return "cohort", cohort_id


def of_person(person: PersonRef) -> Hashable:
    """Return the scope of one person's cached model choices."""
    return "person", person.cohort_id, person.person_id
