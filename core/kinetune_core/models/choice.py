"""Choosing the personal model that answers a request."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.statements import among
from kinetune_core.errors import Conflict, Invalid
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.arguments import Personalise
from kinetune_core.models import support_sets, versions
from kinetune_core.models.table import StoredPersonalModel
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person

# Every API process runs these all day, so they are built once.
_MODELS_OF_PERSON = select(StoredPersonalModel).filter_by(person_key=bindparam("person"))
_STILL_CURRENT = (
    select(StoredPersonalModel.key)
    .join(Person)
    .join(Cohort)
    .where(among(StoredPersonalModel.key, "keys"))
    .where(StoredPersonalModel.support_revision == Person.support_revision)
    .where(StoredPersonalModel.version == Cohort.live_version)
)


class ModelRequest(NamedTuple):
    person: PersonRef
    #: `None` asks for `live`.
    pinned_version: int | None = None
    min_support_revision: int = 0


@dataclass(frozen=True)
class ChosenModel:
    key: int
    version_key: int
    version: int
    support_revision: int
    #: False for a stand-in: a model of an older version or older support, which answers until its successor is built.
    is_current: bool


class Choice(NamedTuple):
    model: ChosenModel | None
    #: The job that would build the model that was asked for, if that is neither stored nor being built.
    job_needed: Personalise | None


def choose(db: Session, request: ModelRequest) -> Choice:
    """Return the personal model to serve, and the job to queue if the requested one is missing.

    While a person's model for `live` is being built, their previous one stands in.
    """
    person = people.get(db, request.person)
    if request.min_support_revision > person.support_revision:
        raise Invalid("unknown_revision", f"This person's support revision is only {person.support_revision}.")
    live, pinned = person.cohort.live_version, request.pinned_version
    wanted = live if pinned is None else versions.usable(db, person.cohort, pinned).version
    candidates = [
        model
        for model in db.scalars(_MODELS_OF_PERSON, {"person": person.key})
        if model.support_revision >= request.min_support_revision and _may_serve(model, person, pinned)
    ]
    # Prefer the newest support, then the requested version, then the model that was stored last.
    best = max(candidates, key=lambda each: (each.support_revision, each.version == wanted, each.key), default=None)
    chosen = None
    if best:
        is_current = (best.version, best.support_revision) == (wanted, person.support_revision)
        chosen = ChosenModel(best.key, best.version_key, best.version, best.support_revision, is_current)
    if best and best.version == wanted:
        return Choice(chosen, None)
    # A model of a version that is no longer live may stand in, but only while the right one is being built.
    return Choice(chosen, _job_needed(db, person, Personalise(version=None if wanted == live else wanted)))


def still_current(db: Session, keys: list[int]) -> set[int]:
    """Return those of these personal models that are of `live`, and of their person's present support."""
    return set(db.connection().scalars(_STILL_CURRENT, {"keys": keys}))


def _may_serve(model: StoredPersonalModel, person: Person, pinned: int | None) -> bool:
    """Return whether a stored model may answer a request for the `pinned` version, or for `live` if that is `None`.

    A model that was built for a pinned request never stands in for `live`, and is never served with old support.
    """
    cohort = person.cohort
    if pinned is None:
        return model.version == cohort.live_version or model.was_live
    is_kept_fresh = pinned == cohort.live_version
    return model.version == pinned and (is_kept_fresh or model.support_revision == person.support_revision)


def _job_needed(db: Session, person: Person, arguments: Personalise) -> Personalise | None:
    """Return the arguments, unless such a job is under way. Raise the cause if no model can be built."""
    if not support_sets.exists(db, person):
        raise Conflict("not_enrolled", "This person is not enrolled yet. Upload support recordings first.")
    job = jobs.latest_personalising(db, person.key, arguments)
    # Each change of support asks for a job on `live`, so a failure from before that one is out of date.
    live_job = jobs.latest_personalising(db, person.key, Personalise())
    if job and job.error and (live_job is None or job.key >= live_job.key):
        raise Conflict("enrolment_failed", job.error)
    return None if job and job.state in ("queued", "running") else arguments
