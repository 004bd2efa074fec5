"""Loaded models, in a cache bounded by bytes. Stored models never change, but they may be deleted."""

from threading import Lock
from typing import Any

from cachetools import LRUCache
from sqlalchemy import bindparam, select

from kinetune_core.db.database import Database
from kinetune_core.db.statements import among
from kinetune_core.errors import Conflict, withdrawn
from kinetune_core.models.table import ModelVersion, StoredPersonalModel
from kinetune_ml import Model, PersonalModel, load_model
from kinetune_ml.arrays import Weights

#: A personal model's activities and weights.
_Personal = tuple[tuple[str, ...], Weights]
_ENTRY_OVERHEAD_BYTES = 2048
_PERSONAL_WEIGHTS = select(StoredPersonalModel.weights).filter_by(key=bindparam("key"))
_STORED_PERSONAL = select(StoredPersonalModel.key).where(among(StoredPersonalModel.key, "keys"))
_STORED_VERSIONS = select(ModelVersion.key).where(among(ModelVersion.key, "keys"), ~ModelVersion.withdrawn)


class Replaced(Conflict):
    """The personal model was deleted between being chosen and being read."""


def _size_bytes(weights: Weights) -> int:
    return _ENTRY_OVERHEAD_BYTES + sum(array.nbytes for array in weights.values())


class ModelCache:
    """Two LRU caches of equal size: one of model versions, and one of personal models' own weights.

    A personal entry holds no reference to its version, so evicting a version frees its memory.
    """

    def __init__(self, database: Database, megabytes: int) -> None:
        self._database = database
        max_bytes = megabytes * 2**20 // 2
        # An entry larger than the whole cache is still kept, alone, rather than read for every request.
        self._versions: LRUCache[int, Model[Any]] = LRUCache(
            max_bytes, lambda model: min(max_bytes, _size_bytes(model.weights))
        )
        self._personal: LRUCache[int, _Personal] = LRUCache(
            max_bytes, lambda entry: min(max_bytes, _size_bytes(entry[1]))
        )
        self._lock = Lock()
        self._loading_version = Lock()

    def version(self, key: int) -> Model[Any]:
        """Return a model version, reading it from the database if it is not cached."""
        if model := self._loaded_version(key):
            return model
        with self._loading_version:
            if not (model := self._loaded_version(key)):
                with self._database.read() as db:
                    data = db.scalars(select(ModelVersion.weights).filter_by(key=key)).one()
                if not data:
                    raise withdrawn()
                model = load_model(data)
                with self._lock:
                    self._versions[key] = model
        return model

    def loaded(self, version_key: int, key: int) -> PersonalModel | None:
        """Return a personal model if both it and its version are cached, or else `None`."""
        with self._lock:
            model, entry = self._versions.get(version_key), self._personal.get(key)
        return PersonalModel(model, *entry) if model and entry else None

    def personal(self, version_key: int, key: int) -> PersonalModel:
        """Return a personal model, reading it if it is not cached. Raise `Replaced` if it has been deleted."""
        model = self.version(version_key)
        if personal := self.loaded(version_key, key):
            return personal
        with self._database.read() as db:
            data = db.connection().scalar(_PERSONAL_WEIGHTS, {"key": key})
        if data is None:
            raise Replaced("model_pending", "The personal model has just been replaced. Retry.", retry_after_s=1)
        personal = model.load_personal(data)
        with self._lock:
            self._personal[key] = (personal.activities, personal.weights)
        return personal

    def drop_deleted(self) -> None:
        """Drop the models that any process has deleted or withdrawn."""
        for cache, stored in ((self._personal, _STORED_PERSONAL), (self._versions, _STORED_VERSIONS)):
            with self._lock:
                keys = list(cache)
            if not keys:
                continue
            with self._database.read() as db:
                gone = set(keys).difference(db.connection().scalars(stored, {"keys": keys}))
            with self._lock:
                for key in gone:
                    cache.pop(key, None)

    def _loaded_version(self, key: int) -> Model[Any] | None:
        with self._lock:
            return self._versions.get(key)
