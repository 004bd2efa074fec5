"""The compiled checks that run over the rows of every motion signal."""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only

#: The direction of gravity is averaged over runs of this many seconds, which span a few repetitions.
_RUN_S = 5
#: A channel is clipped if it stays at its extreme for this many samples. Two can be equal by chance.
_CLIP_RUN = 3


@compiled()
def _median(values: Array) -> float:
    return np.sort(values)[len(values) // 2] if len(values) else 0.0


@compiled(types.UniTuple(types.float64, 4)(read_only(types.float32, 2, "A"), types.intp))
def gravity_statistics(rows: Array, per_second: int) -> tuple[float, float, float, float]:
    """Return four statistics of an accelerometer's rows, in their own unit.

    1. The median, over seconds, of the mean magnitude.
    2. The median magnitude of the mean, over seconds with little movement, or 0 if there are fewer than two.
    3. The median, over runs of a few seconds, of the magnitude of the mean as a share of the mean magnitude.
    4. The range of the magnitude over all rows.
    """
    seconds = len(rows) // per_second
    sizes, calm = np.empty(seconds), np.empty(seconds)
    runs = np.zeros((max(1, seconds // _RUN_S), 4))
    calm_count, smallest, largest = 0, np.inf, 0.0
    for second in range(seconds):
        x = y = z = total = squares = 0.0
        for row in range(second * per_second, (second + 1) * per_second):
            a, b, c = np.float64(rows[row, 0]), np.float64(rows[row, 1]), np.float64(rows[row, 2])
            size = np.sqrt(a * a + b * b + c * c)
            x, y, z = x + a, y + b, z + c
            total += size
            squares += size * size
            smallest, largest = min(smallest, size), max(largest, size)
        sizes[second] = total / per_second
        if x * x + y * y + z * z > 0.93 * squares * per_second:
            calm[calm_count] = np.sqrt(x * x + y * y + z * z) / per_second
            calm_count += 1
        for at, value in enumerate((x, y, z, total)):
            runs[min(second // _RUN_S, len(runs) - 1), at] += value
    steadiness = np.empty(len(runs))
    for at, run in enumerate(runs):
        steadiness[at] = np.sqrt(run[0] ** 2 + run[1] ** 2 + run[2] ** 2) / (run[3] + 1e-30)
    calm_size = _median(calm[:calm_count]) if calm_count > 1 else 0.0
    return _median(sizes), calm_size, _median(steadiness), largest - smallest


@compiled(types.boolean(read_only(types.float32, 2, "A"), types.float32))
def is_clipped(rows: Array, min_range: float) -> bool:
    """Return whether a channel stays, for several samples, at an extreme that could be the end of its range."""
    for channel in range(rows.shape[1]):
        values, run = rows[:, channel], 1
        lowest, highest = values.min(), values.max()
        for row in range(1, len(values)):
            run = run + 1 if values[row] == values[row - 1] else 1
            if run == _CLIP_RUN and abs(values[row]) >= min_range and values[row] in (lowest, highest):
                return True
    return False
