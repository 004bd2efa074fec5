"""The directions that motion is projected on: gravity, and a fixed set."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features import kernel
from kinetune_ml.signals.layout import MotionSensor


def gravity_groups(sensor: MotionSensor) -> Array:
    """Return, for each 3-axis group, the index of the accelerometer at the same placement, or -1."""
    accelerometer_at = {each.placement: at for at, each in enumerate(sensor.groups) if not each.is_gyroscope}
    return np.array([accelerometer_at.get(each.placement, -1) for each in sensor.groups], np.intp)


def _spiral(count: int) -> Array:
    """Return unit vectors (count, 3) that are spread evenly over a hemisphere, along a Fibonacci spiral."""
    heights = (np.arange(count) + 0.5) / count
    angles = np.arange(count) * np.pi * (3 - 5**0.5)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights]).astype(np.float32)


DIRECTIONS = np.concatenate([_spiral(kernel.DIRECTIONS), _spiral(kernel.ACROSS)])
