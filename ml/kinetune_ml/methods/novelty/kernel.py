"""The compiled arithmetic of strangeness, doubt and probability. For one window, NumPy's calls would cost more."""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only

#: Added to each squared distance before its log is taken.
FLOOR = 0.03
_FLIP_MARGIN, _FLIP_WEIGHT, _REST_WEIGHT = 0.5, 3, 10

_ROWS, _INDICES, _FIGURES = read_only(types.float32, 2), read_only(types.intp, 1), read_only(types.float64, 1)


@compiled(types.float64[::1](read_only(types.float32, 3)), fastmath=True)
def variance(windows: Array) -> Array:
    """Of the first three channels, about their first sample; a few steps are enough to tell rest."""
    totals, steps = np.zeros(len(windows)), range(1, windows.shape[1], 8)
    for number, window in enumerate(windows):
        for t in steps:
            for channel in range(3):
                totals[number] += (window[t, channel] - window[0, channel]) ** 2
    return totals / (6 * max(1, len(steps)))


@compiled(fastmath=True)
def _log_distances(point: Array, chosen: int, landmarks: Array, labels: Array, activities: int) -> Array:
    """To the chosen activity's centre, to its nearest window, to anything upright, and to anything turned over.

    `landmarks` are the activities' centres, then the support windows, which have `labels`, then any turned over.
    """
    found = np.full(4, 1e30)
    for at, landmark in enumerate(landmarks):
        square = np.float32(0)
        for each in range(len(point)):
            square += (point[each] - landmark[each]) ** 2
        is_upright = at < activities + len(labels)
        if at == chosen:
            found[0] = square
        elif is_upright and at >= activities and labels[at - activities] == chosen:
            found[1] = min(found[1], square)
        which = 2 if is_upright else 3
        found[which] = min(found[which], square)
    return np.log(found + FLOOR)


@compiled(
    (
        read_only(types.float32, 3),
        _ROWS,
        _INDICES,
        _ROWS,
        _INDICES,
        read_only(types.float32, 1),
        _FIGURES,
        types.float64,
        types.float64,
        _FIGURES,
    ),
    fastmath=True,
)
def strangeness(
    windows: Array,
    points: Array,
    chosen: Array,
    landmarks: Array,
    labels: Array,
    allowance: Array,
    motionless: Array,
    level: float,
    share: float,
    base: Array,
) -> tuple[Array, Array]:
    """`base`, plus a `share` of each window's strangeness by outline, plus that for being turned over or at rest."""
    found, is_turned, variances = base.copy(), np.empty(len(points), np.bool_), variance(windows)
    for at, activity in enumerate(chosen):
        centre, nearest, upright, flipped = _log_distances(points[at], activity, landmarks, labels, len(allowance))
        upside_down = max(upright - flipped - _FLIP_MARGIN, 0)
        found[at] += share * ((centre + nearest) / 2 - allowance[activity] + level)
        found[at] += _FLIP_WEIGHT * upside_down + _REST_WEIGHT * (variances[at] < motionless[activity])
        is_turned[at] = upside_down > 0
    return found, is_turned


@compiled([(_ROWS, types.float64), (read_only(types.float64, 2), types.float64)])
def probabilities(logits: Array, temperature: float) -> Array:
    """The softmax of each row."""
    found = np.empty(logits.shape)
    for at, row in enumerate(logits):
        odds = np.exp((row - row.max()) / temperature)
        found[at] = odds / odds.sum()
    return found


@compiled(types.float32[:, ::1](_ROWS, _ROWS, read_only(types.float32, 3)), fastmath=True)
def log_mahalanobis(points: Array, places: Array, precisions: Array) -> Array:
    """The log of each point's mean squared distance to each place, by that place's own precision."""
    logs, size = np.empty((len(points), len(places)), np.float32), points.shape[1]
    for number, point in enumerate(points):
        for at, place in enumerate(places):
            square = np.float32(0)
            for row in range(size):
                along = np.float32(0)
                for each in range(size):
                    along += precisions[at, row, each] * (point[each] - place[each])
                square += along * (point[row] - place[row])
            logs[number, at] = np.log(square / size + 1e-3)
    return logs


@compiled(types.float64[::1](_ROWS, _ROWS, types.float64), fastmath=True)
def doubt(outputs: Array, log_distances: Array, output_weight: float) -> Array:
    """The log distance to the place of the best output, plus half that to the second nearest, less that output."""
    doubts = np.empty(len(outputs))
    for number, logs in enumerate(log_distances):
        best, second = outputs[number].argmax(), np.sort(logs)[min(1, len(logs) - 1)]
        doubts[number] = logs[best] + second / 2 - output_weight * outputs[number, best]
    return doubts
