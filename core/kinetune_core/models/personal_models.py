"""Personal models: reading their inputs, building them with no connection held, and pruning old ones."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

import kinetune_ml as ml
from kinetune_core.jobs.results import ModelUsed
from kinetune_core.models import support_sets, versions
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.enrolment_check import findings_of
from kinetune_core.models.enrolment_schemas import Findings
from kinetune_core.models.table import FORMAT, StoredPersonalModel
from kinetune_core.people.table import Person
from kinetune_core.recordings.windows import labelled

#: The most models that a person keeps for requests that pin a version by its number.
_MAX_PINNED = 3
_STORED = select(StoredPersonalModel.version_key, StoredPersonalModel.key, StoredPersonalModel.findings).filter_by(
    person_key=bindparam("person"), version=bindparam("version"), support_revision=bindparam("revision"), format=FORMAT
)


@dataclass(frozen=True)
class ModelInputs:
    """What it takes to get a personal model: the key of a stored one, or else the support to build it from."""

    version_key: int
    version: int
    support_revision: int
    stored_key: int | None = None
    stored_findings: Findings | None = None
    support: dict[str, ml.Recording] = field(default_factory=dict)
    kinds: dict[str, ml.Kind] = field(default_factory=dict)

    def build(self, models: ModelCache) -> ml.PersonalModel:
        if self.stored_key:
            return models.personal(self.version_key, self.stored_key)
        return models.version(self.version_key).personalise(list(self.support.values()), kinds=self.kinds)

    def findings(self, built: ml.PersonalModel) -> Findings:
        return self.stored_findings or findings_of(built, self.support)

    @property
    def used(self) -> ModelUsed:
        return ModelUsed(model_version=self.version, support_revision=self.support_revision)


def read_inputs(
    db: Session, person: Person, version: int | None = None, retired: Collection[str] = ()
) -> ModelInputs | None:
    """Return the inputs for a model of the person's activities and any `retired` ones, or `None` with no support.

    `version` defaults to `live`.
    """
    version = person.cohort.live_version if version is None else version
    revision = person.support_revision
    names = {"person": person.key, "version": version, "revision": revision}
    if not retired and (stored := db.connection().execute(_STORED, names).first()):
        return ModelInputs(stored.version_key, version, revision, stored.key, stored.findings)
    version_key = versions.usable(db, person.cohort, version).key
    support = labelled(db, support_sets.recordings_of(person, retired))
    shown = {recording.activity for recording in support.values()}
    kinds = {activity: kind for activity, kind in person.kinds.items() if activity in shown}
    return ModelInputs(version_key, version, revision, support=support, kinds=kinds) if support else None


def delete_all(db: Session, person: Person) -> None:
    db.execute(delete(StoredPersonalModel).where(StoredPersonalModel.person_key == person.key))


def prune_and_find(db: Session, person: Person, built: ModelInputs) -> StoredPersonalModel | None:
    """Delete the models that `built` makes obsolete. Return the stored model equal to `built`, if there is one.

    A person keeps one model each for `live` and its predecessor, and the last few for pinned versions.
    """
    cohort = person.cohort
    is_live = built.version == cohort.live_version
    query = select(StoredPersonalModel).filter_by(person_key=person.key).order_by(StoredPersonalModel.key.desc())
    same, pinned_count = None, 0
    for model in db.scalars(query).all():
        is_up_to_date = model.support_revision == built.support_revision
        if model.version == built.version and is_up_to_date:
            if model.format == FORMAT:
                same = model
            else:
                db.delete(model)
                # Its successor has the same unique key, and would otherwise be inserted first.
                db.flush()
        elif is_live:
            if model.version != cohort.previous_version or not is_up_to_date:
                db.delete(model)
        elif not model.was_live and model.version != cohort.live_version:
            pinned_count += 1
            if not is_up_to_date or pinned_count >= _MAX_PINNED:
                db.delete(model)
    return same
