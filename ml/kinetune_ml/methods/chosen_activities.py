"""The personal state of a method that does not personalise."""

from dataclasses import dataclass
from typing import Annotated

from kinetune_ml.arrays import Array
from kinetune_ml.named_arrays import NamedArrays, StoredAs


@dataclass(eq=False, repr=False)
class ChosenActivities(NamedArrays):
    """Which of the population's activities a person does."""

    #: Their `Model.positions`.
    positions: Annotated[Array, StoredAs("own")]
