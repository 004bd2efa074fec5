"""A coarse description of a motion window, which needs no fitting."""

from functools import cache

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features import kernel
from kinetune_ml.features.feature_rate import at_feature_rate
from kinetune_ml.features.projections import DIRECTIONS, gravity_groups
from kinetune_ml.signals.layout import Layout, MotionSensor

_LAGS_S = np.array([0.04, 0.12, 0.28, 0.72])
_POSTURE_WEIGHT = 4


def coarse_features(windows: Array, layout: Layout) -> Array:
    """Means, and the logs of spreads and changes: (n, about 160 a group)."""
    windows = at_feature_rate(windows, layout)
    gravity_of, lags, scales = _plan(layout, windows.shape[1])
    rows = kernel.coarse_features(windows, gravity_of, DIRECTIONS, lags)
    return (rows * scales).reshape(len(rows), -1)


@cache
def _plan(layout: Layout, steps: int) -> tuple[Array, Array, Array]:
    """The scales give each kind of series the same say, and make distances alike for any number of groups."""
    assert isinstance(layout.sensor, MotionSensor)
    lags = np.ceil(_LAGS_S * steps / layout.window_s - 1e-6).astype(np.intp)
    kinds, groups = [kernel.DIRECTIONS, kernel.ACROSS, kernel.INVARIANT], len(layout.sensor.groups)
    scales = np.tile(np.repeat(kinds, kinds) * (2 + len(lags)) * groups, groups)[:, None] ** -0.5
    scales = scales * [_POSTURE_WEIGHT, *[1] * (1 + len(lags))]
    return gravity_groups(layout.sensor), lags, scales.astype(np.float32)
