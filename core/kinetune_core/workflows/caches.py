"""A process's caches of database rows, and their revalidation.

Each process checks what it has cached against the database several times in `TTL_S`, so it sees any other process's
change within that time. It sees its own at once, because `consequences` invalidates the scopes that they touch.
"""

from collections.abc import Hashable

from kinetune_core.access import tokens
from kinetune_core.access.caller import Caller
from kinetune_core.db.database import Database
from kinetune_core.models import choice
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.choice import ChosenModel, ModelRequest
from kinetune_core.ttl_cache import TTL_S, Invalidations, TtlCache
from kinetune_core.workflows import cache_scopes
from kinetune_ml import Layout

RECHECK_S = TTL_S / 3

#: A token's kind and digest.
Credential = tuple[str, str]


def _scopes_of_request(request: ModelRequest) -> tuple[Hashable, ...]:
    return cache_scopes.of_cohort(request.person.cohort_id), cache_scopes.of_person(request.person)


class Caches:
    def __init__(self, database: Database, model_megabytes: int) -> None:
        self._database = database
        self.invalidations = Invalidations()
        self.callers: TtlCache[Credential, Caller] = TtlCache(self.invalidations, lambda _: (cache_scopes.TOKENS,))
        self.layouts: TtlCache[str, Layout] = TtlCache(self.invalidations, lambda _: ())
        # A stand-in is not cached, so that its successor answers as soon as a worker has stored it.
        self.chosen_models: TtlCache[ModelRequest, ChosenModel] = TtlCache(
            self.invalidations, _scopes_of_request, is_cacheable=lambda chosen: chosen.is_current
        )
        self.models = ModelCache(database, model_megabytes)

    def recheck(self) -> None:
        """Revalidate every cache against the database."""
        self.callers.renew(self._still_valid)
        self.chosen_models.renew(self._still_current)
        # A cohort's layout never changes, so every key is still valid.
        self.layouts.renew(list)
        self.models.drop_deleted()
        self.invalidations.prune()

    def _still_valid(self, callers: dict[Credential, Caller]) -> list[Credential]:
        with self._database.read() as db:
            expiries = tokens.expiries(db, [caller.token_id or "" for caller in callers.values()])
        return [key for key, caller in callers.items() if (caller.token_id, caller.expires_at) in expiries.items()]

    def _still_current(self, chosen: dict[ModelRequest, ChosenModel]) -> list[ModelRequest]:
        with self._database.read() as db:
            keys = choice.still_current(db, [model.key for model in chosen.values()])
        return [request for request, model in chosen.items() if model.key in keys]
