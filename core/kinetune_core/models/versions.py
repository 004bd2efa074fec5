from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.errors import NotFound, withdrawn
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import Subject
from kinetune_core.jobs.table import Job
from kinetune_core.models.table import ModelVersion, StoredPersonalModel, TrainedOn
from kinetune_core.models.version_schemas import ModelVersionView, TrainingRequest
from kinetune_core.people.table import Person
from kinetune_core.workflows import training_data as population
from kinetune_ml.methods import DEFAULT_METHODS, method_named


def get(db: Session, cohort: Cohort, version: int) -> ModelVersion:
    if (found := db.scalar(select(ModelVersion).filter_by(cohort_key=cohort.key, version=version))) is None:
        raise NotFound("not_found", f"Cohort {cohort.id!r} has no model version {version}.")
    return found


def usable(db: Session, cohort: Cohort, version: int) -> ModelVersion:
    if (found := get(db, cohort, version)).withdrawn:
        raise withdrawn()
    return found


def view(cohort: Cohort, model: ModelVersion) -> ModelVersionView:
    return ModelVersionView.model_validate(model).model_copy(update={"live": model.version == cohort.live_version})


def page(db: Session, cohort: Cohort, request: PageRequest) -> Page[ModelVersionView]:
    query = select(ModelVersion).where(ModelVersion.cohort_key == cohort.key)
    return page_of(db, query, ModelVersion.key, request, lambda model: view(cohort, model))


def check_training(db: Session, cohort: Cohort, request: TrainingRequest) -> TrainingRequest:
    """Settle the method, and refuse a training that cannot work. This may import torch, which takes a while."""
    method = method_named(request.method or DEFAULT_METHODS[cohort.layout.sensor.kind])
    method.parse_options(request.options)
    method.require_sensor(cohort.layout)
    if method.needs_population or request.method is None:
        population.require_data(db, cohort)
    return request.model_copy(update={"method": method.name})


def request_training(db: Session, cohort: Cohort, request: TrainingRequest, replaces: int | None = None) -> Job:
    arguments = request.model_dump() | {"alias_revision": cohort.alias_revision}
    if replaces:
        arguments |= {"replaces": replaces, "stand_in": cohort.live_version}
    return jobs.get(db, jobs.request(db, "train", Subject(cohort.key), **arguments))


def make_live(db: Session, cohort: Cohort, version: int) -> None:
    """Point an exclusively locked cohort's `live` at a version, and have everyone's model rebuilt."""
    usable(db, cohort, version)
    if version != cohort.live_version:
        cohort.previous_version, cohort.live_version = cohort.live_version, version
        enrolled = select(Person.key).where(Person.cohort_key == cohort.key, Person.support_revision > 0)
        jobs.request_backlog(db, "personalise", (Subject(cohort.key, key) for key in db.scalars(enrolled)))


def set_alias(db: Session, cohort: Cohort, version: int) -> None:
    """Ops' own choice of `live`, which a training that is under way will respect."""
    make_live(db, cohort, version)
    cohort.alias_revision += 1


def trained_on(db: Session, person: Person) -> Sequence[ModelVersion]:
    return db.scalars(select(ModelVersion).join(TrainedOn).where(TrainedOn.person_key == person.key)).all()


def mark_erasure(db: Session, cohort: Cohort, versions: Sequence[ModelVersion]) -> None:
    """For the versions of an exclusively locked cohort that were trained on a person who is now erased."""
    for version in versions:
        version.erased_people += 1
    withdraw_signals(db, cohort, versions)


def withdraw_signals(db: Session, cohort: Cohort, versions: Sequence[ModelVersion]) -> None:
    """Withdraw those of an exclusively locked cohort's versions that hold people's signals.

    If `live` is one, the version before it stands in, while the same method is trained again to take its place.
    """
    gone = {version.version: version for version in versions if version.holds_signals and not version.withdrawn}
    for version in gone.values():
        version.withdrawn, version.weights = True, b""
        db.execute(delete(StoredPersonalModel).where(StoredPersonalModel.version_key == version.key))
    if cohort.previous_version in gone:
        cohort.previous_version = None
    if live := gone.get(cohort.live_version):
        make_live(db, cohort, cohort.previous_version or 0)
        cohort.previous_version = None
        again = TrainingRequest(method=live.method, promote="always", options=live.options, seed=live.seed)
        request_training(db, cohort, again, replaces=live.version)
