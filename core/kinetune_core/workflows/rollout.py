"""What ops do with a cohort's models: ask for a training, and move `live`."""

from sqlalchemy.orm import Session

from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.table import Cohort
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.arguments import Train
from kinetune_core.jobs.schemas import Subject
from kinetune_core.jobs.table import Job
from kinetune_core.models import versions
from kinetune_core.models.version_schemas import TrainingRequest
from kinetune_core.workflows import consequences, training_data
from kinetune_core.workflows.unit_of_work import UnitOfWork
from kinetune_ml.methods import DEFAULT_METHODS, method_named


def check_training(db: Session, cohort: Cohort, request: TrainingRequest) -> Train:
    """Validate a training request, and return the job's arguments. This may import torch, so hold no lock."""
    method = method_named(request.method or DEFAULT_METHODS[cohort.sensor.kind])
    method.parse_options(request.options)
    method.require_sensor(cohort.layout)
    if method.needs_population or request.method is None:
        training_data.require_two_activities(db, cohort)
    return Train(
        method=method.name,
        promote=request.promote,
        options=request.options,
        seed=request.seed,
        alias_revision=cohort.alias_revision,
    )


def start_training(work: UnitOfWork, cohort: Cohort, arguments: Train) -> Job:
    job_id = jobs.request(work.db, arguments, Subject(cohort.key))
    return jobs.get(work.db, job_id)


def set_live(work: UnitOfWork, cohort_id: str, version: int) -> None:
    """Point `live` at the version that ops chose. A training that is under way will not override it."""
    cohort = cohorts.get(work.db, cohort_id, "exclusive")
    cohort.alias_revision += 1
    if versions.move_live(work.db, cohort, version):
        consequences.live_moved(work, cohort)
