"""The personalising job."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.jobs.schemas import Attempt, Commit, Outdated, skipped
from kinetune_core.models import building
from kinetune_core.models import versions as model_versions
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.table import FORMAT, StoredPersonalModel
from kinetune_core.people import service as people
from kinetune_core.people.table import Person
from kinetune_core.sessions import analyses

_MAX_PINNED = 3


def personalise(models: ModelCache, attempt: Attempt) -> Commit:
    ref = attempt.person
    assert ref
    with models.database.read() as db:
        person = people.get(db, ref)
        recipe = building.recipe(db, person, attempt.arguments.get("version"))
    if recipe is None:
        return skipped("The support set is empty.")
    new = None
    if recipe.support:
        personal = recipe.build(models)
        new = StoredPersonalModel(
            person_key=person.key,
            version_key=recipe.version_key,
            version=recipe.version,
            support_revision=recipe.support_revision,
            was_live=False,
            findings=recipe.findings(personal).model_dump(mode="json"),
            weights=personal.to_bytes(),
        )

    def commit(db: Session) -> dict[str, Any]:
        person = people.get(db, ref, lock=True)
        if recipe.support_revision != person.support_revision:
            return {"skipped": "The support set has changed since."}
        model_versions.usable(db, person.cohort, recipe.version)
        if (own := _make_room(db, person, recipe) or new) is None:
            raise Outdated
        db.add(own)
        if recipe.version == person.cohort.live_version:
            own.was_live = True
            analyses.request_outstanding(db, person)
        return recipe.names()

    return commit


def _make_room(db: Session, person: Person, built: building.Recipe) -> StoredPersonalModel | None:
    """Keep one model each for `live` and its predecessor, and the last few that were asked for by number.

    Returns the one that is the same as `built`, if that is stored already.
    """
    cohort = person.cohort
    is_live = built.version == cohort.live_version
    query = select(StoredPersonalModel).filter_by(person_key=person.key).order_by(StoredPersonalModel.key.desc())
    kept, pinned = None, 0
    for model in db.scalars(query).all():
        up_to_date = model.support_revision == built.support_revision
        if model.version == built.version and up_to_date:
            if model.format == FORMAT:
                kept = model
            else:
                db.delete(model)
                # Its successor has the same unique key, and would otherwise be inserted first.
                db.flush()
        elif is_live:
            if model.version != cohort.previous_version or not up_to_date:
                db.delete(model)
        elif not model.was_live and model.version != cohort.live_version:
            pinned += 1
            if not up_to_date or pinned >= _MAX_PINNED:
                db.delete(model)
    return kept
