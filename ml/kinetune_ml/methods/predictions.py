"""A personal model's answers for windows."""

from dataclasses import dataclass

import numpy as np

from kinetune_ml.arrays import Array


@dataclass(frozen=True, eq=False)
class Predictions:
    """One answer per window. `probabilities` (windows, activities) assume that it is one of the `activities`.

    `unfamiliarity` is the novelty score less the model's threshold. Above zero, a window is none of them.
    """

    activities: tuple[str, ...]
    window_s: float
    start_s: Array
    probabilities: Array
    unfamiliarity: Array
    #: Whether a window would fit the support far better with the sensor upside down, or gravity's sign changed.
    turned_over: Array

    @property
    def looks_turned_over(self) -> bool:
        """Whether more than twice as many windows look upside down as are recognised."""
        turned = np.count_nonzero(self.turned_over)
        return bool(turned and turned > 2 * np.count_nonzero(self.unfamiliarity <= 0))

    @property
    def end_s(self) -> Array:
        return self.start_s + self.window_s

    @property
    def likeliest(self) -> list[str]:
        """Each window's most probable activity, even where the window is unknown."""
        return [self.activities[index] for index in self.probabilities.argmax(axis=1).tolist()]

    @property
    def labels(self) -> list[str | None]:
        """Each window's activity, or `None` where it is unknown."""
        pairs = zip(self.likeliest, self.unfamiliarity.tolist(), strict=True)
        return [None if unfamiliarity > 0 else activity for activity, unfamiliarity in pairs]
