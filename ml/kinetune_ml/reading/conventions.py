"""Converting motion to one convention: g and rad/s, with gravity included, and with Android's sign for it."""

from dataclasses import replace

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.reading.gravity import Gravity
from kinetune_ml.reading.hints import Platform
from kinetune_ml.reading.reading import Reading
from kinetune_ml.signals.layout import AxisGroup, MotionSensor, Sensor
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.units import PER_STORED_UNIT, STANDARD_GRAVITY
from kinetune_ml.signals.windows import require_suitable

#: A signal shorter than this may be all jump or all impact, so its declared units are not checked against gravity.
_MIN_CHECKED_S = 3
#: A long signal is judged on about this many rows, spread over it.
_PROBE_ROWS = 4096
#: In rad/s. No limb turns this fast for long.
_MAX_ANGULAR_SPEED = 25
#: Just under the smallest range that accelerometers have, 2 g. A lower peak cannot be clipping.
_MIN_RANGE_G = 1.9


def standardise(reading: Reading, platform: Platform | None) -> Reading:
    """Convert a reading to the stored units and sign. Refuse one whose values contradict its declared units."""
    signal, sensor, hints = reading.signal, reading.sensor, reading.hints
    if len(signal.samples) == 1:
        signal = replace(signal, rate_hz=signal.rate_hz if signal.timestamps is None else sensor.rate_hz)
        reading = replace(reading, signal=signal)
    if not isinstance(sensor, MotionSensor):
        require_suitable(signal, sensor)
        return reading
    # Values that are out of range in any unit are refused before their unit is guessed.
    if signal.peak > sensor.largest_value * PER_STORED_UNIT["mg"]:
        require_suitable(signal, sensor)
    stated = reading.units or (None,) * len(sensor.groups)
    units: list[str] = []
    divisors: list[float] = []
    for group, in_file in zip(sensor.groups, stated, strict=True):
        if group.is_gyroscope:
            unit = hints.gyro_units or in_file or _gyroscope_unit(signal, group, sensor)
            if unit == "rad/s" and signal.duration_s > 1 and _is_too_fast(signal.samples[:, group.columns], 2):
                raise InputError(
                    "wrong_units", "The gyroscope is declared as rad/s, but no limb turns that fast. Is it deg/s?"
                )
        else:
            unit = _accelerometer_unit(signal.samples[:, group.columns], signal.rate_hz, hints.units or in_file)
        sign = -1 if platform == "ios" and not group.is_gyroscope else 1
        divisors += [sign * PER_STORED_UNIT[unit]] * 3
        units.append(unit)
    if any(divisor != 1 for divisor in divisors):
        signal = replace(signal, samples=signal.samples / np.array(divisors, np.float32))
    require_suitable(signal, sensor)
    return replace(reading, signal=signal, platform=platform, units=tuple(units), is_clipped=_is_clipped(signal))


def _is_clipped(signal: Signal) -> bool:
    from kinetune_ml.reading.kernel import is_clipped  # Loads numba.

    return signal.peak >= _MIN_RANGE_G and is_clipped(signal.samples, _MIN_RANGE_G)


def _accelerometer_unit(rows: Array, rate_hz: float, declared: str | None) -> str:
    """Return the unit in which the rows have the size of gravity. Refuse rows that lack it, or are only gravity."""
    gravity = Gravity.of(rows, rate_hz)
    apparent = gravity.unit
    if len(rows) < _MIN_CHECKED_S * min(rate_hz, 100):
        return declared or apparent or ("m/s2" if gravity.size > 5 else "g")
    if (apparent is None and gravity.size > 3 * STANDARD_GRAVITY) or (apparent, declared) == ("mg", None):
        raise InputError("wrong_units", "The acceleration is too large to be in g or m/s2. Give its units.")
    if apparent is None:
        raise no_gravity_error()
    if declared not in (None, apparent):
        raise InputError(
            "wrong_units",
            f"The units are declared as {declared}, but the size of gravity in the signal fits {apparent}. "
            "Correct the units, and send acceleration with gravity included.",
        )
    if gravity.is_constant and np.ptp(rows[:: len(rows) // 64 + 1], axis=0).max() > 0.05 * gravity.size:
        raise gravity_only_error()
    return apparent


def require_gravity(signal: Signal, sensor: Sensor) -> None:
    """Refuse a converted signal without gravity. It checks a whole whose chunks were too short to check alone."""
    for group in sensor.groups if isinstance(sensor, MotionSensor) else ():
        if not group.is_gyroscope:
            _accelerometer_unit(signal.samples[:, group.columns], signal.rate_hz, "g")


def no_gravity_error() -> InputError:
    return InputError(
        "no_gravity",
        "Gravity has been removed from this acceleration, and recognition needs it. "
        "Export the total acceleration, or the gravity-free one together with gravity.",
    )


def gravity_only_error() -> InputError:
    return InputError(
        "gravity_only",
        "This signal is gravity alone, with the movement filtered out. "
        "Export the total acceleration, or gravity together with the gravity-free acceleration.",
    )


def _gyroscope_unit(signal: Signal, group: AxisGroup, sensor: MotionSensor) -> str:
    """Infer the unit: deg/s if as rad/s it would be impossibly fast, or far faster than gravity's direction turns."""
    rates = signal.samples[:, group.columns]
    if _is_too_fast(rates, 1):
        if signal.duration_s < 1:
            # Its session's slower chunks would be taken for radians.
            raise InputError(
                "wrong_units", "The gyroscope seems to be in deg/s. With chunks this short, give gyro_units."
            )
        return "deg/s"
    accelerometers = [each for each in sensor.groups if each.placement == group.placement and not each.is_gyroscope]
    block = max(1, round(signal.rate_hz / 4))
    if not accelerometers or len(rates) < 4 * block:
        return "rad/s"
    down = _block_means(signal.samples[:, accelerometers[0].columns], block)
    down /= np.linalg.norm(down, axis=1, keepdims=True) + 1e-9
    observed = np.linalg.norm(np.diff(down, axis=0), axis=1).mean() * signal.rate_hz / block
    reported = np.linalg.norm(np.cross(_block_means(rates, block), down), axis=1).mean()
    return "deg/s" if reported > 12 * observed + 0.2 else "rad/s"


def _is_too_fast(rates: Array, margin: float) -> bool:
    """Return whether over a twentieth of the rows, read as rad/s, exceed `margin` times a limb's top speed."""
    speeds = _sampled_magnitudes(rates)
    return bool(20 * np.count_nonzero(speeds > margin * _MAX_ANGULAR_SPEED) > len(speeds))


def _sampled_magnitudes(rows: Array) -> Array:
    probe = rows[:: len(rows) // _PROBE_ROWS + 1].astype(np.float64)
    return np.sqrt(np.square(probe) @ np.ones(3))


def _block_means(rows: Array, size: int) -> Array:
    """Return the mean of each whole block of `size` rows."""
    size = min(max(size, 1), len(rows))
    return np.full(size, 1 / size, np.float32) @ rows[: len(rows) // size * size].reshape(-1, size, 3)
