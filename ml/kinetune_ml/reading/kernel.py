"""The compiled passes over its rows that every motion signal gets."""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only

_RUN_S, _CLIP_RUN = 5, 3


@compiled()
def _middle(values: Array) -> float:
    return np.sort(values)[len(values) // 2] if len(values) else 0.0


@compiled(types.UniTuple(types.float64, 4)(read_only(types.float32, 2, "A"), types.intp))
def gravity_figures(rows: Array, per_second: int) -> tuple[float, float, float, float]:
    """Medians over the seconds, in the rows' own units:

    - the mean size of the acceleration;
    - the size of its mean, in seconds with little movement, or 0 if there are not two;
    - over runs of a few seconds, the size of its mean as a share of its mean size;

    and then the range of its size over all rows.
    """
    seconds = len(rows) // per_second
    sizes, calm, runs = np.empty(seconds), np.empty(seconds), np.zeros((max(1, seconds // _RUN_S), 4))
    calm_count, least, most = 0, np.inf, 0.0
    for second in range(seconds):
        x = y = z = total = squares = 0.0
        for row in range(second * per_second, (second + 1) * per_second):
            a, b, c = np.float64(rows[row, 0]), np.float64(rows[row, 1]), np.float64(rows[row, 2])
            size = np.sqrt(a * a + b * b + c * c)
            x, y, z, total, squares = x + a, y + b, z + c, total + size, squares + size * size
            least, most = min(least, size), max(most, size)
        sizes[second] = total / per_second
        if x * x + y * y + z * z > 0.93 * squares * per_second:
            calm[calm_count] = np.sqrt(x * x + y * y + z * z) / per_second
            calm_count += 1
        for at, value in enumerate((x, y, z, total)):
            runs[min(second // _RUN_S, len(runs) - 1), at] += value
    steadiness = np.empty(len(runs))
    for at, run in enumerate(runs):
        steadiness[at] = np.sqrt(run[0] ** 2 + run[1] ** 2 + run[2] ** 2) / (run[3] + 1e-30)
    return _middle(sizes), _middle(calm[: calm_count if calm_count > 1 else 0]), _middle(steadiness), most - least


@compiled(types.boolean(read_only(types.float32, 2, "A"), types.float32))
def is_clipped(rows: Array, least_range: float) -> bool:
    """Whether a channel sits, for several samples running, at an extreme that could be the end of its range."""
    for channel in range(rows.shape[1]):
        values, run = rows[:, channel], 1
        lowest, highest = values.min(), values.max()
        for row in range(1, len(values)):
            run = run + 1 if values[row] == values[row - 1] else 1
            if run == _CLIP_RUN and abs(values[row]) >= least_range and values[row] in (lowest, highest):
                return True
    return False
