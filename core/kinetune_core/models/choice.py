"""Choosing the personal model that answers a request."""

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session, aliased

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.database import Database
from kinetune_core.db.statements import among
from kinetune_core.errors import Conflict, Invalid
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import Subject
from kinetune_core.jobs.table import Job
from kinetune_core.models import support_sets
from kinetune_core.models import versions as model_versions
from kinetune_core.models.prediction_schemas import Serving
from kinetune_core.models.table import StoredPersonalModel
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person

# Every API process runs these all day, so they are built once.
_OWN = select(StoredPersonalModel).filter_by(person_key=bindparam("person"))
_SUCCESSOR = aliased(StoredPersonalModel)
_IS_REPLACED = exists().where(
    _SUCCESSOR.person_key == Person.key,
    _SUCCESSOR.version == Cohort.live_version,
    _SUCCESSOR.support_revision == Person.support_revision,
)
_IS_AWAITED = exists().where(Job.person_key == Person.key, Job.kind == "personalise", Job.finished_at.is_(None))
_STILL_SERVING = (
    select(StoredPersonalModel.key)
    .join(Person)
    .join(Cohort)
    .where(among(StoredPersonalModel.key, "keys"), StoredPersonalModel.support_revision == Person.support_revision)
    .where((StoredPersonalModel.version == Cohort.live_version) | (_IS_AWAITED & ~_IS_REPLACED))
)


def serving(database: Database, ref: PersonRef, pinned: int | None, least_revision: int) -> Serving:
    """The model for a pinned version, or else for `live`. What is missing is asked for, and raises a 409.

    While `live`'s is being built, the person's last model answers.
    """
    with database.read() as db:
        person = people.get(db, ref)
        if least_revision > person.support_revision:
            raise Invalid("unknown_revision", f"This person's support revision is only {person.support_revision}.")
        live = person.cohort.live_version
        wanted = live if pinned is None else model_versions.usable(db, person.cohort, pinned).version
        candidates = [
            model
            for model in db.scalars(_OWN, {"person": person.key})
            if model.support_revision >= least_revision and _may_serve(model, person, pinned)
        ]
        arguments = {} if wanted == live else {"version": wanted}
        best = max(candidates, key=lambda each: (each.support_revision, each.version == wanted, each.key), default=None)
        # A version that ops have left may stand in for a while, but not for good.
        is_seen_to = (best and best.version == wanted) or _require_buildable(db, person, arguments)
    if not is_seen_to:
        with database.write() as db:
            locked = people.get(db, ref, lock=True)
            jobs.request(db, "personalise", Subject(locked.cohort_key, locked.key), **arguments)
    if best:
        is_fresh = best.support_revision == person.support_revision
        return Serving(best.key, best.version_key, best.version, best.support_revision, is_fresh)
    raise Conflict("model_pending", "The personal model is being built. Retry shortly.", retry_after_s=1)


def still_serving(db: Session, keys: list[int]) -> list[int]:
    """Those of these personal models that are fresh, and are of `live` or stand in while its model is built."""
    return list(db.connection().scalars(_STILL_SERVING, {"keys": keys}))


def _may_serve(model: StoredPersonalModel, person: Person, pinned: int | None) -> bool:
    """A model built for a pinned request never stands in for `live`, and is never served out of date."""
    cohort = person.cohort
    if pinned is None:
        return model.version == cohort.live_version or model.was_live
    is_kept_fresh = pinned == cohort.live_version
    return model.version == pinned and (is_kept_fresh or model.support_revision == person.support_revision)


def _require_buildable(db: Session, person: Person, arguments: dict[str, int]) -> bool:
    """Raise why no model can be built, if so. Otherwise say whether a job is at it already."""
    if not support_sets.exists(db, person):
        raise Conflict("not_enrolled", "This person is not enrolled yet. Upload support recordings first.")
    job = jobs.latest_equal(db, "personalise", person.key, **arguments)
    newest = jobs.latest_equal(db, "personalise", person.key)
    if job and job.error and (newest is None or job.key >= newest.key):
        raise Conflict("enrolment_failed", job.error)
    return job is not None and job.state in ("queued", "running")
