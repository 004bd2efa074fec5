"""Templates, and the alignment of a window with one."""

from dataclasses import dataclass
from typing import Literal

from kinetune_ml.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Template:
    """A series (time, channels) that stands for an activity. A `population` one is made of other people's signals."""

    source: Literal["population", "personal"]
    number: int
    activity: str
    samples: Array


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The nearest template of the activity that a window fits best.

    `window` is the window as it was compared, and `alignment` (n, 2) pairs its steps with the template's.
    """

    template: Template
    distance: float
    window: Array
    alignment: Array
