"""The compiled distances of `ridge`. For one window, NumPy's call overhead would dominate."""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only

_ROWS = read_only(types.float32, 2)


@compiled(types.float32[:, ::1](_ROWS, _ROWS, read_only(types.float32, 3)), fastmath=True)
def log_mahalanobis(points: Array, means: Array, precisions: Array) -> Array:
    """Return the log of each point's squared Mahalanobis distance, per dimension, to each mean: (points, means)."""
    logs, size = np.empty((len(points), len(means)), np.float32), points.shape[1]
    for number, point in enumerate(points):
        for at, mean in enumerate(means):
            square = np.float32(0)
            for row in range(size):
                along = np.float32(0)
                for each in range(size):
                    along += precisions[at, row, each] * (point[each] - mean[each])
                square += along * (point[row] - mean[row])
            logs[number, at] = np.log(square / size + 1e-3)
    return logs


@compiled(types.float32[:, ::1](_ROWS, _ROWS, types.float32, types.float32))
def logits(outputs: Array, log_distances: Array, distance_weight: float, scale: float) -> Array:
    """Return the regression outputs (n, activities), each lowered by its log distance and then scaled."""
    return scale * (outputs - distance_weight * log_distances)


@compiled(fastmath=True)
def _unscaled_novelty(outputs: Array, log_distances: Array, output_weight: float) -> Array:
    """Return each window's unscaled novelty score, from its regression outputs and log distances (n, activities).

    score = distance to the best activity + distance to the second nearest / 2 - output_weight * best output
    """
    scores = np.empty(len(outputs))
    for number, logs in enumerate(log_distances):
        best = outputs[number].argmax()
        second_nearest = np.sort(logs)[min(1, len(logs) - 1)]
        scores[number] = logs[best] + second_nearest / 2 - output_weight * outputs[number, best]
    return scores


@compiled(types.float64[::1](_ROWS, _ROWS, types.float64, types.float64, types.float64))
def novelty_scores(outputs: Array, log_distances: Array, output_weight: float, scale: float, offset: float) -> Array:
    """Return each window's novelty score, on the scale of the threshold."""
    return offset + scale * _unscaled_novelty(outputs, log_distances, output_weight)
