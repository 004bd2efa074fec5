"""Making and changing cohorts."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.adherence.table import Prescription
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.schemas import CohortCreate, CohortUpdate
from kinetune_core.cohorts.table import Cohort
from kinetune_core.errors import Conflict
from kinetune_core.models.table import ModelVersion
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_core.workflows.unit_of_work import UnitOfWork
from kinetune_ml import Population, train
from kinetune_ml.methods import FIRST_METHODS


def create_cohort(work: UnitOfWork, request: CohortCreate) -> Cohort:
    """Make a cohort with its version 0, which works from a support set alone."""
    cohort = cohorts.create(work.db, request)
    untrained = train(Population.from_recordings([], cohort.layout), FIRST_METHODS[cohort.sensor.kind])
    work.db.add(ModelVersion.holding(untrained, cohort_key=cohort.key, version=0, people=0))
    return cohort


def update_cohort(work: UnitOfWork, cohort_id: str, request: CohortUpdate) -> Cohort:
    cohort = cohorts.get(work.db, cohort_id, "exclusive")
    if "keep_signal_days" in request.model_fields_set:
        cohort.keep_signal_days = request.keep_signal_days
    if request.activities is not None:
        removed = set(cohort.activities).difference(request.activities)
        if removed and (in_use := sorted(removed & _activities_in_use(work.db, cohort))):
            raise Conflict(
                "activity_in_use",
                f"{cohorts.quoted(in_use)} cannot be removed while recordings, prescriptions or people use it. "
                "To retire it for one person, change that person's activities.",
            )
        cohort.activities = request.activities
    return cohort


def _activities_in_use(db: Session, cohort: Cohort) -> set[str]:
    is_member = Person.is_member_of(cohort.key)
    used = set(filter(None, db.scalars(select(Recording.activity).join(Person).where(is_member).distinct())))
    used.update(db.scalars(select(Prescription.activity).join(Person).where(is_member).distinct()))
    for activities in db.scalars(select(Person.activities).where(is_member)):
        used.update(activities or ())
    return used
