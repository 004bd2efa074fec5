"""Finding gravity in an accelerometer's rows, which shows their unit."""

from dataclasses import dataclass

from kinetune_ml.arrays import Array
from kinetune_ml.signals.units import PER_STORED_UNIT


@dataclass(frozen=True)
class Gravity:
    """What an accelerometer's rows show of gravity.

    A body that goes nowhere has a mean acceleration of 1 g, so the mean magnitude is at least that: up to 4 g on a
    sprinter's wrist. Gravity-free m/s2 can have such magnitudes too, but they keep no direction for long.
    """

    #: The typical magnitude of the acceleration, in the rows' own unit.
    size: float
    #: The unit in which that magnitude is gravity, or `None` if the rows do not hold gravity.
    unit: str | None
    #: Whether the magnitude never changes, as when the movement has been filtered out.
    is_constant: bool

    @classmethod
    def of(cls, rows: Array, rate_hz: float) -> "Gravity":
        from kinetune_ml.reading.kernel import gravity_statistics  # Loads numba.

        per_second = min(len(rows), max(1, round(rate_hz)))
        size, calm_size, steadiness, size_range = gravity_statistics(rows, per_second)
        unit = "mg" if size > 300 else "m/s2" if size > 5 else "g"
        one_g = PER_STORED_UNIT[unit]
        has_the_size = 0.75 < size / one_g < 5
        keeps_a_direction = steadiness > 0.17
        # In a second with little movement, what is left is gravity itself.
        fits_when_calm = 0.7 < (calm_size or one_g) / one_g < 2.4
        is_gravity = has_the_size and keeps_a_direction and fits_when_calm
        return cls(size, unit if is_gravity else None, is_constant=size_range < 0.004 * size)
