from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from kinetune_ml.arrays import Array, pack, unpack
from kinetune_ml.named_arrays import NamedArrays, StoredAs


@dataclass(eq=False)
class Inner(NamedArrays):
    centres: Annotated[Array, StoredAs("places")]


@dataclass(eq=False)
class Outer(NamedArrays):
    band: int
    bias: Array
    inner: Inner | None


def test_fields_are_stored_flat_under_their_stored_names_and_come_back():
    _, weights = unpack(pack({}, Outer(3, np.ones(2), Inner(np.eye(2))).to_weights()))
    assert set(weights) == {"band", "bias", "places"}
    loaded = Outer.from_weights(weights | {"unrelated": np.zeros(1)})
    assert (type(loaded.band), loaded.band) == (int, 3)
    assert loaded.inner.centres is weights["places"]


def test_an_optional_part_stores_nothing_and_comes_back_as_none():
    weights = Outer(3, np.ones(2), None).to_weights()
    assert set(weights) == {"band", "bias"}
    assert Outer.from_weights(weights).inner is None


def test_state_that_is_absent_is_none_but_state_that_is_incomplete_is_an_error():
    assert Outer.find_in({}) is None
    with pytest.raises(KeyError, match="bias"):
        Outer.find_in({"band": np.array(3)})
