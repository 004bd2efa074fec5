"""What the series that motion's kernels read are projected on: gravity, and fixed directions."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features import kernel
from kinetune_ml.signals.layout import MotionSensor


def gravity_groups(sensor: MotionSensor) -> Array:
    """For each group, the number of the accelerometer at its placement, or -1."""
    accelerometer_at = {each.placement: at for at, each in enumerate(sensor.groups) if not each.is_gyroscope}
    return np.array([accelerometer_at.get(each.placement, -1) for each in sensor.groups], np.intp)


def _spiral(count: int) -> Array:
    """Directions spread evenly over a hemisphere."""
    heights, angles = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights]).astype(np.float32)


DIRECTIONS = np.concatenate([_spiral(kernel.DIRECTIONS), _spiral(kernel.ACROSS)])
