"""Dataclasses that are stored as named arrays. Methods keep their state in these."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from operator import itemgetter
from types import NoneType
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints

import numpy as np

from kinetune_ml.arrays import Array, Weights


@dataclass(frozen=True)
class StoredAs:
    """Gives a field's array another name in storage: `centres: Annotated[Array, StoredAs("places")]`."""

    name: str


@dataclass(eq=False, repr=False)
class NamedArrays:
    """Base of a dataclass that converts to and from `Weights`, the flat dictionary in which models are stored.

    A field is an array, an `int` or a `float`, and is stored under its own name. A field may also be another
    `NamedArrays`, whose arrays go into the same dictionary, or an optional one, which stores nothing if it is `None`.

    Treat instances as read-only. They are not frozen, because every prediction builds some, and that would slow it.
    """

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """Build an instance from its own arrays among `weights`, without copying them. Other arrays are ignored."""
        return cls(*[field.read(weights) for field in _fields_of(cls)])

    @classmethod
    def find_in(cls, weights: Weights) -> Self | None:
        """Return the instance that `weights` holds, or `None` if its first array is not there."""
        return cls.from_weights(weights) if _fields_of(cls)[0].stored_name in weights else None

    def to_weights(self) -> Weights:
        """Return every array by its stored name."""
        weights: Weights = {}
        for field in _fields_of(type(self)):
            value = getattr(self, field.name)
            if isinstance(value, NamedArrays):
                weights |= value.to_weights()
            elif value is not None:
                weights[field.stored_name] = self._to_array(value)
        return weights

    @staticmethod
    def _reader(stored_name: str) -> Callable[[Weights], Any]:
        """Return a function that reads one array field. A subclass whose fields are tensors overrides this."""
        return itemgetter(stored_name)

    @staticmethod
    def _to_array(value: Any) -> Array:
        return np.asarray(value)


@dataclass(frozen=True)
class _Field:
    name: str
    #: For a nested dataclass, the stored name of its first array.
    stored_name: str
    read: Callable[[Weights], Any]


def _describe_fields(cls: type[NamedArrays]) -> tuple[_Field, ...]:
    hints = get_type_hints(cls, include_extras=True)
    return tuple(_describe_field(cls, field.name, hints[field.name]) for field in fields(cls))


# mypy does not see that a class is hashable.
_fields_of: Callable[[type[NamedArrays]], tuple[_Field, ...]] = cache(_describe_fields)  # type: ignore[assignment]


def _describe_field(owner: type[NamedArrays], name: str, hint: Any) -> _Field:
    stored_name = name
    if get_origin(hint) is Annotated:
        hint, stored_as = get_args(hint)
        stored_name = stored_as.name
    is_optional = NoneType in get_args(hint)
    kind = get_args(hint)[0] if is_optional else hint
    if isinstance(kind, type) and issubclass(kind, NamedArrays):
        return _Field(name, _fields_of(kind)[0].stored_name, kind.find_in if is_optional else kind.from_weights)
    if kind in (int, float):
        return _Field(name, stored_name, lambda weights: weights[stored_name].item())
    return _Field(name, stored_name, owner._reader(stored_name))
