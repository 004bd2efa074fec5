"""Getting the personal model that answers a request, from the caches where they have it."""

from functools import partial

from anyio import to_thread

from kinetune_core.errors import Conflict
from kinetune_core.models import choice
from kinetune_core.models.cache import Replaced
from kinetune_core.models.choice import ChosenModel, ModelRequest
from kinetune_core.people import service as people
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend
from kinetune_ml import PersonalModel


async def model_for(backend: Backend, request: ModelRequest) -> tuple[ChosenModel, PersonalModel]:
    """Return which stored personal model answers a request, and that model, loaded."""
    choose = partial(choose_model, backend, request)
    try:
        chosen = await backend.caches.chosen_models.get(request, choose)
        return await _load(backend, chosen)
    except Replaced:
        # The transaction that deleted the chosen model also stored its successor, so choose again.
        chosen = await backend.caches.chosen_models.load(request, choose)
        return await _load(backend, chosen)


def choose_model(backend: Backend, request: ModelRequest) -> ChosenModel:
    """Choose a personal model from the database, and queue a job if the requested one is missing.

    Raise `Conflict` if no model can stand in until that job is done.
    """
    with backend.database.read() as db:
        chosen, job_needed = choice.choose(db, request)
    if job_needed:
        with backend.unit_of_work() as work:
            consequences.model_missed(work, people.lock(work.db, request.person), job_needed)
    if chosen is None:
        raise Conflict("model_pending", "The personal model is being built. Retry shortly.", retry_after_s=1)
    return chosen


async def _load(backend: Backend, chosen: ChosenModel) -> tuple[ChosenModel, PersonalModel]:
    models = backend.caches.models
    if personal := models.loaded(chosen.version_key, chosen.key):
        return chosen, personal
    return chosen, await to_thread.run_sync(models.personal, chosen.version_key, chosen.key)
