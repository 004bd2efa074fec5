"""Getting a person's model in two steps: reading what it takes, and then building it with no connection held."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

import kinetune_ml as ml
from kinetune_core.models import support_sets
from kinetune_core.models import versions as model_versions
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.enrolment_check import findings_of
from kinetune_core.models.enrolment_schemas import Findings
from kinetune_core.models.table import FORMAT, StoredPersonalModel
from kinetune_core.people.table import Person
from kinetune_core.recordings.windows import labelled

_STORED = select(StoredPersonalModel.version_key, StoredPersonalModel.key, StoredPersonalModel.findings).filter_by(
    person_key=bindparam("person"), version=bindparam("version"), support_revision=bindparam("revision"), format=FORMAT
)


@dataclass(frozen=True)
class Recipe:
    """A version, with a model that is stored already, or the support recordings by id and the clinician's kinds."""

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

    def names(self) -> dict[str, Any]:
        return {"model_version": self.version, "support_revision": self.support_revision}


def recipe(
    db: Session, person: Person, version: int | None = None, activities: list[str] | None = None
) -> Recipe | None:
    """For the present support, if there is any. By default it is on `live`, and of the present activities."""
    version = person.cohort.live_version if version is None else version
    # This was read before the recordings are: should they change in between, the newer revision's job follows.
    revision = person.support_revision
    names = {"person": person.key, "version": version, "revision": revision}
    if not activities and (stored := db.connection().execute(_STORED, names).first()):
        return Recipe(stored.version_key, version, revision, stored.key, Findings.model_validate(stored.findings))
    version_key = model_versions.usable(db, person.cohort, version).key
    support = labelled(db, support_sets.recordings_of(person, activities))
    shown = {recording.activity for recording in support.values()}
    kinds = {activity: kind for activity, kind in person.kinds.items() if activity in shown}
    return Recipe(version_key, version, revision, support=support, kinds=kinds) if support else None
