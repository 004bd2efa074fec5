"""The personalising job."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.analyses import service as analyses
from kinetune_core.errors import Conflict
from kinetune_core.jobs.schemas import Attempt, Commit
from kinetune_core.model_cache import ModelCache
from kinetune_core.model_versions import service as model_versions
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings.windows import labelled
from kinetune_core.support_sets import service as support_sets
from kinetune_core.tables import Person, StoredPersonalModel
from kinetune_ml import PersonalModel, label_windows
from kinetune_ml.enrolment_check import check_support

_MOST_PINNED = 3


@dataclass(frozen=True)
class Built:
    model: PersonalModel
    version_key: int
    version: int
    support_revision: int
    #: `None` if the model was read back, not built.
    findings: dict[str, Any] | None

    def names(self) -> dict[str, Any]:
        return {"model_version": self.version, "support_revision": self.support_revision}


def build(models: ModelCache, ref: PersonRef, version: int | None = None) -> Built | None:
    """A person's model for their present support set, on a version or on `live`, if they have any support."""
    with models.database.read() as db:
        person = people.get(db, ref)
        version = person.cohort.live_version if version is None else version
        version_key = model_versions.usable(db, person.cohort, version).key
        # Read before the recordings: should they change in between, the newer revision's job follows.
        revision = person.support_revision
        stored = select(StoredPersonalModel.key).filter_by(
            person_key=person.key, version=version, support_revision=revision
        )
        key = db.scalar(stored)
        recordings = {} if key else labelled(db, support_sets.recordings_of(person))
    if not (key or recordings):
        return None
    model = models.version(version_key)
    if key:
        try:
            return Built(models.personal(version_key, key), version_key, version, revision, None)
        except Conflict:
            # It has just been replaced.
            return build(models, ref, version)
    support, ids = label_windows(recordings.values(), model.layout), list(recordings)
    check = check_support(support, model.layout)
    findings = {
        "doubtful": [
            {
                "recording": ids[doubt.recording],
                "looks": "mislabelled" if doubt.looks_like else "idle",
                "like": doubt.looks_like,
            }
            for doubt in check.doubts
        ],
        "hard_to_tell_apart": check.hard_to_tell_apart,
    }
    return Built(model.personalise(support), version_key, version, revision, findings)


def build_for(models: ModelCache, ref: PersonRef, activities: list[str]) -> Built | None:
    """A model on `live` of other activities than the person's present ones. It is not kept."""
    with models.database.read() as db:
        person = people.get(db, ref)
        version = model_versions.get(db, person.cohort, person.cohort.live_version)
        recordings = labelled(db, support_sets.recordings_of(person, activities)).values()
    if not recordings:
        return None
    model = models.version(version.key)
    personal = model.personalise(label_windows(recordings, model.layout))
    return Built(personal, version.key, version.version, person.support_revision, None)


def personalise(models: ModelCache, attempt: Attempt) -> Commit:
    ref = attempt.person
    assert ref
    built = build(models, ref, attempt.arguments.get("version"))

    def commit(db: Session) -> dict[str, Any]:
        person = people.get(db, ref, lock=True)
        if built is None or built.support_revision != person.support_revision:
            return {"skipped": "The support set is empty, or has changed since."}
        model_versions.usable(db, person.cohort, built.version)
        _store(db, person, built)
        if built.version == person.cohort.live_version:
            analyses.request_outstanding(db, person)
        return built.names()

    return commit


def _store(db: Session, person: Person, built: Built) -> None:
    """Keep one model each for `live` and its predecessor, and the last few that were asked for by number."""
    cohort = person.cohort
    is_live = built.version == cohort.live_version
    query = select(StoredPersonalModel).filter_by(person_key=person.key).order_by(StoredPersonalModel.key.desc())
    kept, pinned = None, 0
    for model in db.scalars(query).all():
        up_to_date = model.support_revision == built.support_revision
        if model.version == built.version and up_to_date:
            kept = model
        elif is_live:
            if model.version != cohort.previous_version or not up_to_date:
                db.delete(model)
        elif not model.was_live and model.version != cohort.live_version:
            pinned += 1
            if not up_to_date or pinned >= _MOST_PINNED:
                db.delete(model)
    if kept:
        kept.was_live |= is_live
        return
    db.add(
        StoredPersonalModel(
            person_key=person.key,
            version_key=built.version_key,
            version=built.version,
            support_revision=built.support_revision,
            was_live=is_live,
            findings=built.findings or {},
            weights=built.model.to_bytes(),
        )
    )
