"""Loaded models, in a cache bounded by bytes. Stored models never change, but they may be erased."""

from threading import Lock
from typing import Any

from cachetools import LRUCache
from sqlalchemy import bindparam, select

from kinetune_core.audit import removals as ledger
from kinetune_core.db.database import Database
from kinetune_core.db.statements import among
from kinetune_core.errors import Conflict, withdrawn
from kinetune_core.models.table import ModelVersion, StoredPersonalModel
from kinetune_ml import Model, PersonalModel, load_model
from kinetune_ml.arrays import Weights

_Personal = tuple[tuple[str, ...], Weights]
_ENTRY_OVERHEAD = 2048
_PERSONAL_WEIGHTS = select(StoredPersonalModel.weights).filter_by(key=bindparam("key"))


class Replaced(Conflict):
    """The personal model was deleted between being chosen and being read."""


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
        self._removals_mark = 0
        self._rechecks_left = 0

    def version(self, key: int) -> Model[Any]:
        if model := self._loaded_version(key):
            return model
        with self._loading_version:
            if not (model := self._loaded_version(key)):
                with self.database.read() as db:
                    data = db.scalars(select(ModelVersion.weights).filter_by(key=key)).one()
                if not data:
                    raise withdrawn()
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
            data = db.connection().scalar(_PERSONAL_WEIGHTS, {"key": key})
        if data is None:
            raise Replaced("model_pending", "The personal model has just been replaced. Retry.", retry_after_s=1)
        personal = model.load_personal(data)
        with self._lock:
            self._personal[key] = (personal.activities, personal.weights)
        return personal

    def drop_removed(self) -> None:
        """Forget the models that any process has erased or withdrawn. Call it every few seconds."""
        with self.database.read() as db:
            if (mark := ledger.mark(db)) != self._removals_mark:
                # A model that was being read as its person was erased is caught by the second look.
                self._removals_mark, self._rechecks_left = mark, 2
            if not self._rechecks_left:
                return
            with self._lock:
                gone = set(self._personal)
            stored = select(StoredPersonalModel.key).where(among(StoredPersonalModel.key, "keys"))
            gone -= set(db.scalars(stored, {"keys": list(gone)}))
            gone_versions = db.scalars(select(ModelVersion.key).filter_by(withdrawn=True)).all()
        with self._lock:
            for key in gone:
                self._personal.pop(key, None)
            for key in gone_versions:
                self._versions.pop(key, None)
        self._rechecks_left -= 1

    def _loaded_version(self, key: int) -> Model[Any] | None:
        with self._lock:
            return self._versions.get(key)
