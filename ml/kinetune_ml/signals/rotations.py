"""Rotating a motion sensor, as happens when it is put back on."""

import numpy as np
from scipy.spatial.transform import Rotation

from kinetune_ml.arrays import Array
from kinetune_ml.signals.layout import MotionSensor


def random_rotations(sensor: MotionSensor, degrees: Array, rng: np.random.Generator) -> Array:
    """Return matrices (n, channels, channels) that rotate each device by `degrees` (n,), about its own random axis.

    Apply them as `windows @ rotations`.
    """
    rotations = np.zeros((len(degrees), sensor.width, sensor.width), np.float32)
    for placement in dict.fromkeys(group.placement for group in sensor.groups):
        axes = rng.normal(size=(len(degrees), 3))
        axes *= degrees[:, None] / np.linalg.norm(axes, axis=1, keepdims=True)
        matrices = Rotation.from_rotvec(axes, degrees=True).as_matrix()
        for group in sensor.groups:
            if group.placement == placement:
                rotations[:, group.columns, group.columns] = matrices
    return rotations
