"""Bringing accelerometer readings to g."""

from dataclasses import replace
from typing import Literal

import numpy as np

from kinetune_ml.errors import InputError
from kinetune_ml.layout import MotionSensor, Sensor
from kinetune_ml.signals import Signal
from kinetune_ml.windows import require_width

Units = Literal["g", "m/s2"]
STANDARD_GRAVITY = 9.80665

# Gravity dominates a worn accelerometer: even a sprinter's ankle has a median under 4 g,
# and no one spends half a recording under 0.5 g, which is 5 m/s2.
_LEAST_MEDIAN_IN_MS2 = 5


def in_sensor_units(signal: Signal, sensor: Sensor, units: Units | None) -> Signal:
    """Convert accelerometer channels to g. The size of gravity tells the units, and checks declared ones."""
    require_width(signal, sensor)
    if not isinstance(sensor, MotionSensor):
        return signal
    accelerometers = [group.columns for group in sensor.groups if not group.is_gyroscope]
    if not accelerometers:
        return signal
    probe = signal.samples[:: len(signal.samples) // 4096 + 1, accelerometers[0]].astype(np.float64)
    squares = np.einsum("tc,tc->t", probe, probe)
    median = np.partition(squares, len(squares) // 2)[len(squares) // 2] ** 0.5
    if median > _LEAST_MEDIAN_IN_MS2 * STANDARD_GRAVITY:
        raise InputError("wrong_units", "The acceleration is too large to be in g or m/s2. Convert it to one of them.")
    in_ms2 = median > _LEAST_MEDIAN_IN_MS2
    apparent = "m/s2" if in_ms2 else "g"
    if units not in (None, apparent):
        raise InputError(
            "wrong_units",
            f"The units are declared as {units}, but the size of gravity in the signal fits {apparent}. "
            "Correct the units, and send acceleration with gravity included.",
        )
    if not in_ms2:
        return signal
    samples = signal.samples.copy()
    for columns in accelerometers:
        samples[:, columns] /= STANDARD_GRAVITY
    return replace(signal, samples=samples)
