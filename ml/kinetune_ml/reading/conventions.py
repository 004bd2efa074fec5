"""One convention for motion: g and rad/s, with gravity included, and Android's sign for it."""

from dataclasses import replace

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.layout import AxisGroup, MotionSensor
from kinetune_ml.reading.reading import Reading
from kinetune_ml.signals import Signal
from kinetune_ml.windows import require_fit

STANDARD_GRAVITY = 9.80665
#: One g, or one rad/s, in each unit.
PER_STORED_UNIT = {"g": 1, "m/s2": STANDARD_GRAVITY, "mg": 1000, "rad/s": 1, "deg/s": 180 / np.pi}
#: A signal shorter than this may be all jump or all impact, so what is declared of it is believed.
_TELLING_S = 3
_PROBE_ROWS = 4096
#: No limb turns this fast for long, in rad/s.
_FASTEST_TURN = 25
_CLIP_RUN, _LEAST_RANGE_G = 3, 1.9


def settled(reading: Reading) -> Reading:
    """Convert a reading, and refuse one that is not what it is said to be."""
    signal, sensor, hints = reading.signal, reading.sensor, reading.hints
    if not isinstance(sensor, MotionSensor):
        require_fit(signal, sensor)
        return reading
    stated = reading.units or (None,) * len(sensor.groups)
    units, divisors = [], np.ones(sensor.width, np.float32)
    for group, in_file in zip(sensor.groups, stated, strict=True):
        if group.is_gyroscope:
            unit = hints.gyro_units or in_file or _gyroscope_unit(signal, group, sensor)
        else:
            unit = _accelerometer_unit(signal.samples[:, group.columns], signal.rate_hz, hints.units or in_file)
        sign = -1 if reading.platform == "ios" and not group.is_gyroscope else 1
        divisors[group.columns] = sign * PER_STORED_UNIT[unit]
        units.append(unit)
    if (divisors != 1).any():
        signal = replace(signal, samples=signal.samples / divisors)
    require_fit(signal, sensor)
    return replace(reading, signal=signal, units=tuple(units), is_clipped=_is_clipped(signal.samples))


def unit_of_gravity(rows: Array, rate_hz: float) -> str | None:
    """The unit in which an accelerometer's rows show gravity, if they do.

    A body that goes nowhere has a mean acceleration of 1 g, so its mean size is at least that: up to 4 g on a
    sprinter's wrist. Without gravity, m/s2 can have such sizes too, but then they point nowhere for long.
    """
    sizes = _sizes(rows)
    sizes = np.minimum(sizes, 20 * np.partition(sizes, len(sizes) // 2)[len(sizes) // 2])
    mean = float(sizes.sum()) / len(sizes)
    unit = next((each for each in ("g", "m/s2", "mg") if 0.75 < mean / PER_STORED_UNIT[each] < 5), None)
    if unit is None:
        return None
    if sizes @ sizes < 1.02 * len(sizes) * mean**2:
        # Only hard, uneven movement is far above 1 g.
        return unit if mean < 2 * PER_STORED_UNIT[unit] else None
    means = np.linalg.norm(_block_means(rows, round(rate_hz)), axis=1)
    # In a second with little movement, what is left is gravity itself.
    is_calm = means**2 > 0.93 * _block_means(np.square(rows), round(rate_hz)).sum(axis=1)
    if is_calm.sum() > 1 and not 0.7 < np.median(means[is_calm]) / PER_STORED_UNIT[unit] < 2.4:
        return None
    steady = _sizes(_block_means(rows, int(len(rows) / max(1, len(rows) // (5 * rate_hz))))).mean()
    return unit if steady > 0.17 * mean else None


def _accelerometer_unit(rows: Array, rate_hz: float, declared: str | None) -> str:
    apparent = unit_of_gravity(rows, rate_hz)
    if len(rows) < _TELLING_S * min(rate_hz, 100):
        return declared or apparent or ("m/s2" if np.median(_sizes(rows)) > 5 else "g")
    if (apparent is None and np.median(_sizes(rows)) > 3 * STANDARD_GRAVITY) or (apparent, declared) == ("mg", None):
        raise InputError("wrong_units", "The acceleration is too large to be in g or m/s2. Give its units.")
    if apparent is None:
        raise no_gravity()
    if declared not in (None, apparent):
        raise InputError(
            "wrong_units",
            f"The units are declared as {declared}, but the size of gravity in the signal fits {apparent}. "
            "Correct the units, and send acceleration with gravity included.",
        )
    sizes = _sizes(rows)
    if np.ptp(sizes) < 0.004 * sizes[0] and np.ptp(rows[:: len(rows) // 64 + 1], axis=0).max() > 0.05 * sizes[0]:
        raise gravity_only()
    return apparent


def no_gravity() -> InputError:
    return InputError(
        "no_gravity",
        "Gravity has been removed from this acceleration, and recognition needs it. "
        "Export the total acceleration, or the gravity-free one together with gravity.",
    )


def gravity_only() -> InputError:
    return InputError(
        "gravity_only",
        "This signal is gravity alone, with the movement filtered out. "
        "Export the total acceleration, or gravity together with the gravity-free acceleration.",
    )


def _gyroscope_unit(signal: Signal, group: AxisGroup, sensor: MotionSensor) -> str:
    """Degrees, if as radians it would be impossibly fast, or far faster than gravity is seen to turn."""
    rates = signal.samples[:, group.columns]
    if np.quantile(_sizes(rates), 0.95) > _FASTEST_TURN:
        return "deg/s"
    beside = [each for each in sensor.groups if each.placement == group.placement and not each.is_gyroscope]
    block = max(1, round(signal.rate_hz / 4))
    if not beside or len(rates) < 4 * block:
        return "rad/s"
    down = _block_means(signal.samples[:, beside[0].columns], block)
    down /= np.linalg.norm(down, axis=1, keepdims=True) + 1e-9
    seen = np.linalg.norm(np.diff(down, axis=0), axis=1).mean() * signal.rate_hz / block
    claimed = np.linalg.norm(np.cross(_block_means(rates, block), down), axis=1).mean()
    return "deg/s" if claimed > 12 * seen + 0.2 else "rad/s"


def _is_clipped(samples: Array) -> bool:
    """Whether a channel sits, for several samples running, at an extreme that could be the end of its range."""
    if max(samples.max(), -samples.min()) < _LEAST_RANGE_G:
        return False
    for channel in samples.T:
        for extreme in (channel.max(), channel.min()):
            at = np.flatnonzero(channel == extreme)
            if abs(extreme) >= _LEAST_RANGE_G and (at[_CLIP_RUN - 1 :] - at[: 1 - _CLIP_RUN] < _CLIP_RUN).any():
                return True
    return False


def _sizes(rows: Array) -> Array:
    probe = rows[:: len(rows) // _PROBE_ROWS + 1].astype(np.float64)
    return np.sqrt(np.square(probe) @ np.ones(3))


def _block_means(rows: Array, size: int) -> Array:
    size = min(max(size, 1), len(rows))
    return np.full(size, 1 / size, np.float32) @ rows[: len(rows) // size * size].reshape(-1, size, 3)
