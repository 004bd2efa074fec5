"""Immutable population models, numbered within their cohort, and the alias `live`."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.errors import NotFound, withdrawn
from kinetune_core.models.table import ModelVersion, StoredPersonalModel, TrainedOn, TrainingSource
from kinetune_core.models.version_schemas import ModelVersionView
from kinetune_core.people.table import Person


def get(db: Session, cohort: Cohort, version: int) -> ModelVersion:
    if (found := db.scalar(select(ModelVersion).filter_by(cohort_key=cohort.key, version=version))) is None:
        raise NotFound("not_found", f"Cohort {cohort.id!r} has no model version {version}.")
    return found


def usable(db: Session, cohort: Cohort, version: int) -> ModelVersion:
    if (found := get(db, cohort, version)).withdrawn:
        raise withdrawn()
    return found


def newest_number(db: Session, cohort: Cohort) -> int:
    return db.scalar(select(func.max(ModelVersion.version)).filter_by(cohort_key=cohort.key)) or 0


def view(cohort: Cohort, model: ModelVersion) -> ModelVersionView:
    return ModelVersionView.model_validate(model).model_copy(update={"live": model.version == cohort.live_version})


def page(db: Session, cohort: Cohort, request: PageRequest) -> Page[ModelVersionView]:
    query = select(ModelVersion).where(ModelVersion.cohort_key == cohort.key)
    return page_of(db, query, ModelVersion.key, request, lambda model: view(cohort, model))


def move_live(db: Session, cohort: Cohort, version: int) -> bool:
    """Point an exclusively locked cohort's `live` at a version. Return whether that changed it."""
    usable(db, cohort, version)
    if version == cohort.live_version:
        return False
    cohort.previous_version, cohort.live_version = cohort.live_version, version
    return True


def trained_on_person(db: Session, person: Person) -> Sequence[ModelVersion]:
    return db.scalars(select(ModelVersion).join(TrainedOn).where(TrainedOn.person_key == person.key)).all()


def trained_on_sources(db: Session, is_source: ColumnElement[bool]) -> Sequence[ModelVersion]:
    """Return the versions that used any `TrainingSource` that meets a condition, oldest first."""
    keys = select(TrainingSource.version_key).where(is_source)
    return db.scalars(select(ModelVersion).where(ModelVersion.key.in_(keys)).order_by(ModelVersion.key)).all()


def withdraw(db: Session, cohort: Cohort, versions: Sequence[ModelVersion]) -> ModelVersion | None:
    """Withdraw those of an exclusively locked cohort's versions that hold people's signals.

    If `live` is one of them, return it. The version before it, or else version 0, then stands in.
    """
    gone = {each.version: each for each in versions if each.holds_signals and not each.withdrawn}
    for version in gone.values():
        version.withdrawn, version.weights = True, b""
        db.execute(delete(StoredPersonalModel).where(StoredPersonalModel.version_key == version.key))
    if cohort.previous_version in gone:
        cohort.previous_version = None
    if live := gone.get(cohort.live_version):
        cohort.live_version, cohort.previous_version = cohort.previous_version or 0, None
    return live
