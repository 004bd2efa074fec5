"""Dataclasses that are stored as named arrays. Methods keep their state in these."""

from dataclasses import dataclass, fields
from functools import cache
from types import NoneType
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints

import numpy as np

from kinetune_ml.arrays import Array, Weights


@dataclass(frozen=True)
class StoredAs:
    """Gives a field's array another name in storage: `centres: Annotated[Array, StoredAs("places")]`."""

    name: str


@dataclass(frozen=True, eq=False, repr=False)
class NamedArrays:
    """Base of a dataclass that converts to and from `Weights`, the flat dictionary in which models are stored.

    A field is an array, an `int` or a `float`, and is stored under its own name. A field may also be another
    `NamedArrays`, whose arrays go into the same dictionary, or an optional one, which stores nothing if it is `None`.
    """

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """Build an instance from its own arrays among `weights`, without copying them. Other arrays are ignored."""
        values: list[Any] = []
        for field in _fields_of(cls):
            if field.part:
                values.append(field.part.find_in(weights) if field.is_optional else field.part.from_weights(weights))
            elif field.is_number:
                values.append(weights[field.stored_name].item())
            else:
                values.append(cls._from_array(weights[field.stored_name]))
        return cls(*values)

    @classmethod
    def find_in(cls, weights: Weights) -> Self | None:
        """Return the instance that `weights` holds, or `None` if its first array is not there."""
        return cls.from_weights(weights) if _fields_of(cls)[0].stored_name in weights else None

    def to_weights(self) -> Weights:
        """Return every array by its stored name."""
        weights: Weights = {}
        for field in _fields_of(type(self)):
            value = getattr(self, field.name)
            if not field.part:
                weights[field.stored_name] = self._to_array(value)
            elif value is not None:
                weights |= value.to_weights()
        return weights

    @staticmethod
    def _from_array(array: Array) -> Any:
        """Convert a stored array to a field's value. A subclass whose fields are tensors overrides this."""
        return array

    @staticmethod
    def _to_array(value: Any) -> Array:
        return np.asarray(value)


@dataclass(frozen=True)
class _Field:
    name: str
    #: For a nested dataclass, the stored name of its first array.
    stored_name: str
    #: The nested dataclass, if the field is one.
    part: type[NamedArrays] | None = None
    is_optional: bool = False
    is_number: bool = False


@cache
def _fields_of(cls: type[NamedArrays]) -> tuple[_Field, ...]:
    hints = get_type_hints(cls, include_extras=True)
    return tuple(_describe_field(field.name, hints[field.name]) for field in fields(cls))


def _describe_field(name: str, hint: Any) -> _Field:
    stored_name = name
    if get_origin(hint) is Annotated:
        hint, stored_as = get_args(hint)
        stored_name = stored_as.name
    is_optional = NoneType in get_args(hint)
    kind = get_args(hint)[0] if is_optional else hint
    if isinstance(kind, type) and issubclass(kind, NamedArrays):
        return _Field(name, _fields_of(kind)[0].stored_name, kind, is_optional)
    return _Field(name, stored_name, is_number=kind in (int, float))
