"""The compiled arithmetic of novelty scores and probabilities. For one window, NumPy's call overhead would dominate."""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only

#: Added to each squared distance before its log is taken, so that a near-exact match cannot dominate.
DISTANCE_FLOOR = 0.03
#: A window looks upside down if its log distance to the flipped support is this much less than to the upright one.
_FLIP_MARGIN = 0.5
#: The novelty score rises by this for each unit of log distance beyond that margin.
_FLIP_WEIGHT = 3
#: The novelty score rises by this for a motionless window, which is more than the highest threshold.
_REST_PENALTY = 10

_WINDOWS = read_only(types.float32, 3)
_ROWS = read_only(types.float32, 2)
_INDICES = read_only(types.intp, 1)
_VALUES = read_only(types.float64, 1)


@compiled(types.float64[::1](_WINDOWS), fastmath=True)
def variance(windows: Array) -> Array:
    """Estimate each window's variance, from its first three channels' differences from their first sample.

    Every eighth step is read, which is enough to detect rest.
    """
    totals, steps = np.zeros(len(windows)), range(1, windows.shape[1], 8)
    for number, window in enumerate(windows):
        for t in steps:
            for channel in range(3):
                totals[number] += (window[t, channel] - window[0, channel]) ** 2
    return totals / (6 * max(1, len(steps)))


@compiled(fastmath=True)
def _log_distances(point: Array, chosen: int, references: Array, labels: Array, activities: int) -> Array:
    """Return four log squared distances from a point to the `references` of a `NoveltyMemory`.

    They are to the chosen activity's centre, to its nearest support window, to the nearest upright reference, and to
    the nearest flipped one.
    """
    found = np.full(4, 1e30)
    for at, reference in enumerate(references):
        square = np.float32(0)
        for each in range(len(point)):
            square += (point[each] - reference[each]) ** 2
        is_upright = at < activities + len(labels)
        if at == chosen:
            found[0] = square
        elif is_upright and at >= activities and labels[at - activities] == chosen:
            found[1] = min(found[1], square)
        which = 2 if is_upright else 3
        found[which] = min(found[which], square)
    return np.log(found + DISTANCE_FLOOR)


_MEMORY = (_ROWS, _INDICES, read_only(types.float32, 1), _VALUES)


@compiled((_WINDOWS, _ROWS, _INDICES, *_MEMORY, types.float64, types.float64, _VALUES), fastmath=True)
def novelty_scores(
    windows: Array,
    points: Array,
    chosen: Array,
    references: Array,
    labels: Array,
    allowance: Array,
    rest_variance: Array,
    offset: float,
    weight: float,
    base: Array,
) -> tuple[Array, Array]:
    """Return each window's novelty score, and whether it looks upside down.

    The score is `base`, plus `weight` times the score of the window's coarse features `points`, plus the penalties
    for being upside down or motionless.
    """
    scores, is_flipped = base.copy(), np.empty(len(points), np.bool_)
    variances = variance(windows)
    for at, activity in enumerate(chosen):
        centre, nearest, upright, flipped = _log_distances(points[at], activity, references, labels, len(allowance))
        upside_down = max(upright - flipped - _FLIP_MARGIN, 0)
        scores[at] += weight * ((centre + nearest) / 2 - allowance[activity] + offset)
        scores[at] += _FLIP_WEIGHT * upside_down + _REST_PENALTY * (variances[at] < rest_variance[activity])
        is_flipped[at] = upside_down > 0
    return scores, is_flipped


@compiled([(_ROWS, types.float64), (read_only(types.float64, 2), types.float64)])
def probabilities(logits: Array, temperature: float) -> Array:
    """Return the softmax of each row, at a temperature."""
    found = np.empty(logits.shape)
    for at, row in enumerate(logits):
        odds = np.exp((row - row.max()) / temperature)
        found[at] = odds / odds.sum()
    return found
