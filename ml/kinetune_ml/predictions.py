from dataclasses import dataclass

from kinetune_ml.arrays import Array


@dataclass(frozen=True, eq=False)
class Predictions:
    """One answer per window. `probabilities` is (windows, activities), and `best` indexes `activities`."""

    activities: tuple[str, ...]
    window_s: float
    start_s: Array
    probabilities: Array
    best: Array

    @property
    def end_s(self) -> Array:
        return self.start_s + self.window_s

    @property
    def labels(self) -> list[str]:
        return [self.activities[index] for index in self.best.tolist()]
