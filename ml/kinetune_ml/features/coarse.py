"""Coarse features of a motion window. They need no fitting, so novelty can be scored without a population."""

from functools import cache

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features import kernel
from kinetune_ml.features.feature_rate import at_feature_rate
from kinetune_ml.features.projections import DIRECTIONS, gravity_groups
from kinetune_ml.signals.layout import Layout, MotionSensor

#: The time scales over which change is measured: from tremor to a slow repetition.
_LAGS_S = np.array([0.04, 0.12, 0.28, 0.72])
#: The weight of a series' mean, in g, beside the logs of its spread and its changes.
_POSTURE_WEIGHT = 4


def coarse_features(windows: Array, layout: Layout) -> Array:
    """Return means, and the logs of spreads and changes: (n, about 160 for each 3-axis group)."""
    assert isinstance(layout.sensor, MotionSensor)
    windows = at_feature_rate(windows, layout)
    gravity_of, lags, scales = _kernel_inputs(layout.sensor, layout.window_s, windows.shape[1])
    rows = kernel.coarse_features(windows, gravity_of, DIRECTIONS, lags)
    rows *= scales
    return rows.reshape(len(rows), -1)


@cache
def _kernel_inputs(sensor: MotionSensor, window_s: float, steps: int) -> tuple[Array, Array, Array]:
    """Return each group's gravity group, the lags in steps, and each feature's scale.

    The scales give each kind of series the same weight, and make distances alike for any number of groups.
    """
    lags = np.ceil(_LAGS_S * steps / window_s - 1e-6).astype(np.intp)
    kind_sizes, groups = [kernel.DIRECTIONS, kernel.ACROSS, kernel.INVARIANT], len(sensor.groups)
    features_of_kind = np.repeat(kind_sizes, kind_sizes) * (2 + len(lags)) * groups
    scales = np.tile(features_of_kind, groups)[:, None] ** -0.5
    scales = scales * [_POSTURE_WEIGHT, *[1] * (1 + len(lags))]
    return gravity_groups(sensor), lags, scales.astype(np.float32)
