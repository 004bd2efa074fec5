"""The job that builds and stores a person's model."""

from kinetune_core.jobs.arguments import Personalise
from kinetune_core.jobs.results import JobResult, Skipped
from kinetune_core.jobs.schemas import Attempt, Outdated
from kinetune_core.models import personal_models, versions
from kinetune_core.models.table import StoredPersonalModel
from kinetune_core.people import service as people
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.unit_of_work import Commit, UnitOfWork


def personalise(backend: Backend, attempt: Attempt, arguments: Personalise) -> Commit:
    """Build a person's model, unless it is stored already, and return the step that stores it."""
    ref = attempt.person
    assert ref
    with backend.database.read() as db:
        person = people.get(db, ref)
        inputs = personal_models.read_inputs(db, person, arguments.version)
    if inputs is None:
        return lambda _: Skipped(skipped="The support set is empty.")
    new = None
    if inputs.support:
        personal = inputs.build(backend.caches.models)
        new = StoredPersonalModel(
            person_key=person.key,
            version_key=inputs.version_key,
            version=inputs.version,
            support_revision=inputs.support_revision,
            was_live=False,
            findings=inputs.findings(personal),
            weights=personal.to_bytes(),
        )

    def commit(work: UnitOfWork) -> JobResult:
        person = people.lock(work.db, ref)
        if inputs.support_revision != person.support_revision:
            return Skipped(skipped="The support set has changed since.")
        versions.usable(work.db, person.cohort, inputs.version)
        stored = personal_models.prune_and_find(work.db, person, inputs) or new
        if stored is None:
            # It was stored when this job looked, and has been deleted since.
            raise Outdated
        work.db.add(stored)
        if inputs.version == person.cohort.live_version:
            stored.was_live = True
            consequences.live_model_stored(work, person)
        return inputs.used

    return commit
