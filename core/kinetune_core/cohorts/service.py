from collections.abc import Collection, Iterable
from typing import Literal

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from kinetune_core.cohorts.schemas import CohortCreate, CohortView
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.db.statements import take_lock
from kinetune_core.errors import Conflict, Invalid, NotFound

#: A change to one person holds their cohort's shared lock. A change to `live`, to its versions or to its activities
#: holds the exclusive one, so that no person changes while it runs.
LockMode = Literal["shared", "exclusive"]
_BY_ID = select(Cohort).where(Cohort.id == bindparam("id"))


def create(db: Session, request: CohortCreate) -> Cohort:
    cohort = Cohort(**dict(request))
    db.add(cohort)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict("already_exists", f"Cohort {request.id!r} exists already. Choose another id.") from None
    return cohort


def take_cohort_lock(db: Session, cohort_id: str, mode: LockMode) -> None:
    take_lock(db, f"cohort {cohort_id}", shared=mode == "shared")


def get(db: Session, cohort_id: str, lock: LockMode | None = None) -> Cohort:
    if lock:
        take_cohort_lock(db, cohort_id, lock)
    if (cohort := db.scalar(_BY_ID, {"id": cohort_id})) is None:
        raise NotFound("not_found", f"There is no cohort {cohort_id!r}.")
    return cohort


def page(db: Session, only: Collection[str] | None, request: PageRequest) -> Page[CohortView]:
    query = select(Cohort) if only is None else select(Cohort).where(Cohort.id.in_(only))
    return page_of(db, query, Cohort.key, request, CohortView.model_validate)


def require_activities(cohort: Cohort, activities: Iterable[str]) -> None:
    if unknown := [activity for activity in activities if activity not in cohort.activities]:
        raise Invalid(
            "unknown_activity",
            f"Unknown activity {quoted(unknown)}. Use one of {quoted(cohort.activities)}, or add it to the cohort.",
        )


def quoted(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
