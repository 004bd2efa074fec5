"""The compiled pass over an accelerometer's rows that every signal gets."""

import numpy as np
from numba import njit, types

from kinetune_ml.arrays import Array

_ROWS = types.Array(types.float32, 2, "A", readonly=True)


@njit(types.float64[:, ::1](_ROWS, types.intp), nogil=True, cache=True)
def block_figures(rows: Array, size: int) -> Array:
    """For each run of `size` rows: the mean of x, y, z, size and squared size; and the least and greatest size."""
    figures = np.empty((len(rows) // size, 7))
    for block in range(len(figures)):
        x = y = z = total = squares = most = 0.0
        least = np.inf
        for row in range(block * size, (block + 1) * size):
            a, b, c = float(rows[row, 0]), float(rows[row, 1]), float(rows[row, 2])
            square = a * a + b * b + c * c
            length = np.sqrt(square)
            x, y, z, total, squares = x + a, y + b, z + c, total + length, squares + square
            least, most = min(least, length), max(most, length)
        for at, value in enumerate((x / size, y / size, z / size, total / size, squares / size, least, most)):
            figures[block, at] = value
    return figures
