"""What an accelerometer's rows show of gravity."""

from dataclasses import dataclass
from math import hypot, pi
from statistics import median

from kinetune_ml.arrays import Array

STANDARD_GRAVITY = 9.80665
#: One g, or one rad/s, in each unit.
PER_STORED_UNIT = {"g": 1, "m/s2": STANDARD_GRAVITY, "mg": 1000, "rad/s": 1, "deg/s": 180 / pi}
#: A long signal is judged by this many of its seconds, in runs of `_RUN_S`.
_MOST_SECONDS, _RUN_S = 600, 5


@dataclass(frozen=True)
class Gravity:
    """The usual `size` of the acceleration; the `unit` in which that is gravity, if it is; and if it never changes.

    A body that goes nowhere has a mean acceleration of 1 g, so its mean size is at least that: up to 4 g on a
    sprinter's wrist. Without gravity, m/s2 can have such sizes too, but then they point nowhere for long.
    """

    size: float
    unit: str | None
    is_constant: bool

    @classmethod
    def of(cls, rows: Array, rate_hz: float) -> "Gravity":
        # Imported here, so that importing the library does not load numba.
        from kinetune_ml.reading.kernel import block_figures

        figures = block_figures(rows, min(len(rows), max(1, round(rate_hz))))
        step = _RUN_S * (len(figures) // _MOST_SECONDS + 1)
        runs = [figures[at : at + _RUN_S].tolist() for at in range(0, max(1, len(figures) - _RUN_S + 1), step)]
        seconds = [second for run in runs for second in run]
        size = median(second[3] for second in seconds)
        is_constant = max(second[6] for second in seconds) - min(second[5] for second in seconds) < 0.004 * size
        unit = next((each for each in ("g", "m/s2", "mg") if 0.75 < size / PER_STORED_UNIT[each] < 5), None)
        # In a second with little movement, what is left is gravity itself.
        calm = [mean for x, y, z, _, square, _, _ in seconds if (mean := hypot(x, y, z)) ** 2 > 0.93 * square]
        if unit and len(calm) > 1 and not 0.7 < median(calm) / PER_STORED_UNIT[unit] < 2.4:
            unit = None
        sums = [[sum(column) for column in zip(*run, strict=True)] for run in runs]
        is_steady = median(hypot(*each[:3]) / (each[3] or 1) for each in sums) > 0.17
        return cls(size, unit if is_steady else None, is_constant)
