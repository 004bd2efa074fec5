"""Loaded models, in a cache bounded by bytes. Stored models never change, so an entry is never stale."""

from contextlib import suppress
from threading import Lock
from typing import Any

from cachetools import LRUCache
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from kinetune_core.database import Database
from kinetune_core.errors import Conflict
from kinetune_core.tables import Cohort, ModelVersion, StoredPersonalModel
from kinetune_ml import Model, PersonalModel, load_model
from kinetune_ml.arrays import Weights
from kinetune_ml.methods import method_named

_Personal = tuple[tuple[str, ...], Weights]
_ENTRY_OVERHEAD = 2048
#: Methods with kernels to compile. The others need torch, which a process loads only if it must.
ALWAYS_WARM = ("ridge", "dtw")


def _size(weights: Weights) -> int:
    return _ENTRY_OVERHEAD + sum(array.nbytes for array in weights.values())


class ModelCache:
    """Half the room is for model versions, and half for the personal parts, which hold no reference to them."""

    def __init__(self, database: Database, megabytes: int) -> None:
        self.database = database
        room = megabytes * 2**20 // 2
        # An entry larger than the whole cache is still kept, alone, rather than read for every request.
        self._versions: LRUCache[int, Model[Any]] = LRUCache(room, lambda model: min(room, _size(model.weights)))
        self._personal: LRUCache[int, _Personal] = LRUCache(room, lambda entry: min(room, _size(entry[1])))
        self._lock = Lock()
        self._loading_version = Lock()

    def warm(self) -> None:
        """Import the methods that are in use, which compiles their kernels, so that no request waits for that."""
        live = select(ModelVersion.method).join(Cohort).where(ModelVersion.version == Cohort.live_version)
        with suppress(OperationalError), self.database.read() as db:
            for name in db.scalars(live.distinct()).all():
                method_named(name)
        for name in ALWAYS_WARM:
            method_named(name)

    def version(self, key: int) -> Model[Any]:
        if model := self._loaded_version(key):
            return model
        with self._loading_version:
            if not (model := self._loaded_version(key)):
                with self.database.read() as db:
                    data = db.scalars(select(ModelVersion.weights).filter_by(key=key)).one()
                model = load_model(data)
                with self._lock:
                    self._versions[key] = model
        return model

    def loaded(self, version_key: int, key: int) -> PersonalModel | None:
        """A personal model, if it can be had without the database."""
        with self._lock:
            model, entry = self._versions.get(version_key), self._personal.get(key)
        return PersonalModel(model, *entry) if model and entry else None

    def personal(self, version_key: int, key: int) -> PersonalModel:
        model = self.version(version_key)
        if personal := self.loaded(version_key, key):
            return personal
        with self.database.read() as db:
            data = db.scalar(select(StoredPersonalModel.weights).filter_by(key=key))
        if data is None:
            raise Conflict("model_pending", "The personal model has just been replaced. Retry.", retry_after_s=1)
        personal = model.load_personal(data)
        with self._lock:
            self._personal[key] = (personal.activities, personal.weights)
        return personal

    def _loaded_version(self, key: int) -> Model[Any] | None:
        with self._lock:
            return self._versions.get(key)
