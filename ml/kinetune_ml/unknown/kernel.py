"""The compiled arithmetic of strangeness and doubt. For one window, NumPy's calls would cost more than it does."""

import numpy as np
from numba import njit, types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import given


@njit(
    types.float64[:, ::1](
        given(types.float32, 2), given(types.float32, 2), given(types.intp, 1), given(types.intp, 1), types.intp
    ),
    nogil=True,
    cache=True,
    fastmath=True,
)
def nearest(points: Array, landmarks: Array, chosen: Array, labels: Array, activities: int) -> Array:
    """Rows of squared distances: to the chosen centre, its nearest window, anything upright, anything turned over.

    `landmarks` are the activities' centres, then the support windows, which have `labels`, then any turned over.
    """
    found = np.full((4, len(points)), 1e30)
    for number, point in enumerate(points):
        for at, landmark in enumerate(landmarks):
            square = np.float32(0)
            for each in range(len(point)):
                square += (point[each] - landmark[each]) ** 2
            is_upright = at < activities + len(labels)
            if at == chosen[number]:
                found[0, number] = square
            elif is_upright and at >= activities and labels[at - activities] == chosen[number]:
                found[1, number] = min(found[1, number], square)
            row = 2 if is_upright else 3
            found[row, number] = min(found[row, number], square)
    return found


@njit(types.float64[::1](given(types.float32, 3)), nogil=True, cache=True, fastmath=True)
def variance(windows: Array) -> Array:
    """Of the first three channels, about their first sample; a few steps are enough to tell rest."""
    totals, steps = np.zeros(len(windows)), range(1, windows.shape[1], 8)
    for number, window in enumerate(windows):
        for t in steps:
            for channel in range(3):
                totals[number] += (window[t, channel] - window[0, channel]) ** 2
    return totals / (6 * max(1, len(steps)))


@njit(
    types.float64[::1](given(types.float32, 2), given(types.float32, 2), given(types.float32, 2), types.float64),
    nogil=True,
    cache=True,
    fastmath=True,
)
def doubt(outputs: Array, points: Array, places: Array, output_weight: float) -> Array:
    """The log distance to the place of the best output, plus half that to the second nearest, less that output."""
    doubts, logs = np.empty(len(points)), np.empty(len(places))
    for number, point in enumerate(points):
        for at, place in enumerate(places):
            square = 0.0
            for each in range(len(point)):
                square += (point[each] - place[each]) ** 2
            logs[at] = np.log(square / len(point) + 1e-3)
        best, first, second = 0, 1e30, 1e30
        for at in range(len(places)):
            best = at if outputs[number, at] > outputs[number, best] else best
            first, second = min(first, logs[at]), min(second, max(first, logs[at]))
        doubts[number] = logs[best] + (second if len(places) > 1 else first) / 2 - output_weight * outputs[number, best]
    return doubts
