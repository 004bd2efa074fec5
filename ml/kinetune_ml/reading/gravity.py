"""What an accelerometer's rows show of gravity."""

from dataclasses import dataclass

from kinetune_ml.arrays import Array
from kinetune_ml.signals.units import PER_STORED_UNIT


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
        from kinetune_ml.reading.kernel import gravity_figures  # Loads numba.

        per_second = min(len(rows), max(1, round(rate_hz)))
        size, calm_size, steadiness, size_range = gravity_figures(rows, per_second)
        unit = "mg" if size > 300 else "m/s2" if size > 5 else "g"
        one_g = PER_STORED_UNIT[unit]
        # In a second with little movement, what is left is gravity itself.
        is_gravity = 0.75 < size / one_g < 5 and steadiness > 0.17 and 0.7 < (calm_size or one_g) / one_g < 2.4
        return cls(size, unit if is_gravity else None, size_range < 0.004 * size)
