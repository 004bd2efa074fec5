from collections.abc import Collection, Iterable
from typing import Literal

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from kinetune_core.adherence.table import Prescription
from kinetune_core.cohorts.schemas import CohortCreate, CohortUpdate, CohortView
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.db.statements import take_lock
from kinetune_core.errors import Conflict, Invalid, NotFound
from kinetune_core.models.table import ModelVersion
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_ml import Population, train
from kinetune_ml.methods import FIRST_METHODS

Lock = Literal["shared", "exclusive"]
_NAMED = select(Cohort).where(Cohort.id == bindparam("id"))


def create(db: Session, request: CohortCreate) -> Cohort:
    """A cohort comes with version 0, which works from a support set alone."""
    cohort = Cohort(**request.model_dump(mode="json"))
    db.add(cohort)
    try:
        db.flush()
    except IntegrityError:
        raise Conflict("already_exists", f"Cohort {request.id!r} exists already. Choose another id.") from None
    layout = cohort.layout
    untrained = train(Population.from_recordings([], layout), FIRST_METHODS[layout.sensor.kind])
    db.add(ModelVersion.holding(untrained, cohort_key=cohort.key, version=0, people=0))
    return cohort


def hold(db: Session, cohort_id: str, lock: Lock) -> None:
    """Changes to a person hold the shared lock, so that a change of `live` or of activities misses none."""
    take_lock(db, f"cohort {cohort_id}", shared=lock == "shared")


def get(db: Session, cohort_id: str, lock: Lock | None = None) -> Cohort:
    if lock:
        hold(db, cohort_id, lock)
    if (cohort := db.scalar(_NAMED, {"id": cohort_id})) is None:
        raise NotFound("not_found", f"There is no cohort {cohort_id!r}.")
    return cohort


def page(db: Session, only: Collection[str] | None, request: PageRequest) -> Page[CohortView]:
    query = select(Cohort) if only is None else select(Cohort).where(Cohort.id.in_(only))
    return page_of(db, query, Cohort.key, request, CohortView.model_validate)


def update(db: Session, cohort: Cohort, request: CohortUpdate) -> Cohort:
    if "keep_signal_days" in request.model_fields_set:
        cohort.keep_signal_days = request.keep_signal_days
    if request.activities is None:
        return cohort
    if removed := set(cohort.activities).difference(request.activities):
        members = Person.cohort_key == cohort.key
        used = set(db.scalars(select(Recording.activity).join(Person).where(members).distinct()))
        used.update(db.scalars(select(Prescription.activity).join(Person).where(members).distinct()))
        used.update(*filter(None, db.scalars(select(Person.activities).where(members))))
        if in_use := sorted(removed & used):
            raise Conflict(
                "activity_in_use",
                f"{_quoted(in_use)} cannot be removed while recordings, prescriptions or people use it. "
                "To retire it for one person, change that person's activities.",
            )
    cohort.activities = request.activities
    return cohort


def require_activities(cohort: Cohort, activities: Iterable[str]) -> None:
    if unknown := [activity for activity in activities if activity not in cohort.activities]:
        raise Invalid(
            "unknown_activity",
            f"Unknown activity {_quoted(unknown)}. Use one of {_quoted(cohort.activities)}, or add it to the cohort.",
        )


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
