"""The compiled DTW kernel. The recurrence is serial within a pair, so it runs on `LANES` templates at once.

    D[i, j] = |series[i] - template[j]|^2 + min(D[i - 1, j], D[i, j - 1], D[i - 1, j - 1])

It holds no state and releases the GIL, so any number of threads may call it. It is compiled, or read from
numba's cache, when this module is imported. A block is `LANES` templates, as (time x channels, LANES).
"""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only
from kinetune_ml.warping.lanes import LANES, add, any_less, broadcast, load, minimum, multiply, store, subtract

#: A shift is tested for early abandoning every this many rows, since the test costs about as much as a row.
_CHECK_EVERY = 8
_INPUT = read_only(types.float32, 3)


@compiled()
def _aligned_zeros(count: int, rows: int) -> Array:
    """Return zeros (count, rows, LANES), whose rows do not straddle cache lines."""
    room = np.zeros(count * rows * LANES + 16, np.float32)
    skip = (64 - np.intp(room.ctypes.data) % 64) // 4
    return room[skip : skip + count * rows * LANES].reshape(count, rows, LANES)


@compiled(types.float32[:, :, ::1](_INPUT))
def to_blocks(templates: Array) -> Array:
    """Lay templates (n, time, channels) side by side in blocks. The last one also fills any spare lanes."""
    count, length, channels = templates.shape
    flat = templates.reshape(count, length * channels)
    blocks = _aligned_zeros(-(-count // LANES), length * channels)
    for index in range(len(blocks) * LANES):
        for at in range(length * channels):
            blocks[index // LANES, at, index % LANES] = flat[min(index, count - 1), at]
    return blocks


@compiled()
def _sweep(series: Array, block: Array, band: int, offsets: Array, best: Array, costs: Array, rows: Array) -> None:
    """Lower `best` (1, LANES) to each shift's weighted DTW cost, where that is less.

    Offset k drops the series' first k steps and the templates' last k, and a negative one does the reverse.

    The shifts advance together, a row at a time, so that they share each cell's cost. Each has its latest row
    of D in `rows`, with D[i, j] at `j + 1`. Costs only grow along a path, so a shift is abandoned as soon as
    its whole row is no better than `best` in every lane.
    """
    steps, channels = series.shape
    length = len(block) // channels
    below, above = band + max(0, steps - length), band + max(0, length - steps)
    reach, room = np.abs(offsets).max(), length + 1
    infinity, zero = broadcast(np.inf), broadcast(0)
    is_active = np.ones(len(offsets), np.bool_)
    for i in range(steps):
        for j in range(max(0, i - below - reach), min(length, i + above + reach + 1)):
            cost = zero
            for channel in range(channels):
                difference = subtract(load(block, j * channels + channel), broadcast(series[i, channel]))
                cost = add(cost, multiply(difference, difference))
            store(costs, j, cost)

        for shift, offset in enumerate(offsets):
            ahead, behind = max(offset, 0), max(-offset, 0)
            if not (is_active[shift] and ahead <= i < steps - behind):
                continue
            first, end = max(behind, i - offset - below), min(length - ahead, i - offset + above + 1)
            at = shift * room
            if i == ahead:
                store(rows, at + first, zero)
                for j in range(first, end):
                    store(rows, at + j + 1, infinity)
            diagonal, left = load(rows, at + first), infinity
            store(rows, at + first, infinity)
            for j in range(first, end):
                up = load(rows, at + j + 1)
                left = add(load(costs, j), minimum(minimum(up, diagonal), left))
                store(rows, at + j + 1, left)
                diagonal = up
            if end < length:
                store(rows, at + end + 1, infinity)

            weight = broadcast((length / (length - abs(offset))) ** 2)
            if i == steps - behind - 1:
                store(best, 0, minimum(load(best, 0), multiply(left, weight)))
            elif offset and i % _CHECK_EVERY == 0 and 2 * i > steps:
                for j in range(first, end):
                    left = minimum(left, load(rows, at + j + 1))
                is_active[shift] = any_less(multiply(left, weight), load(best, 0))


@compiled(types.void(_INPUT, _INPUT, types.intp, types.intp, types.float32[:, :]))
def distances(series: Array, blocks: Array, band: int, shifts: int, out: Array) -> None:
    """Fill `out` (series, templates) with DTW, or with DTWsubseq where `shifts > 1`."""
    length = blocks.shape[1] // series.shape[2]
    unshifted = np.zeros(1, np.intp)
    shifted = np.concatenate((np.arange(1 - shifts, 0), np.arange(1, shifts)))
    best = _aligned_zeros(1, 1)[0]
    costs = _aligned_zeros(1, length)[0]
    rows = _aligned_zeros(1, 2 * shifts * (length + 1))[0]
    for number in range(len(blocks)):
        for index in range(len(series)):
            best[:] = np.inf
            _sweep(series[index], blocks[number], band, unshifted, best, costs, rows)
            if shifts > 1:
                _sweep(series[index], blocks[number], band, shifted, best, costs, rows)
            for lane in range(min(LANES, out.shape[1] - number * LANES)):
                out[index, number * LANES + lane] = np.sqrt(best[0, lane])


_ONE_SERIES = read_only(types.float32, 2)


@compiled(types.intp[:, ::1](_ONE_SERIES, _ONE_SERIES, types.intp))
def best_path(series: Array, template: Array, band: int) -> Array:
    """Return the best warping path between two series of one length, as rows of (series step, template step).

    tslearn has this too, but takes many seconds to load and compile, which a request cannot wait for.
    """
    length = len(series)
    total = np.full((length + 1, length + 1), np.inf)
    total[0, 0] = 0
    for i in range(length):
        for j in range(max(0, i - band), min(length, i + band + 1)):
            cost = np.square(series[i] - template[j]).sum()
            total[i + 1, j + 1] = cost + min(total[i, j], total[i, j + 1], total[i + 1, j])
    path = [(length - 1, length - 1)]
    while path[-1] != (0, 0):
        i, j = path[-1]
        least = min(total[i, j], total[i, j + 1], total[i + 1, j])
        if total[i, j] == least:
            path.append((i - 1, j - 1))
        elif total[i, j + 1] == least:
            path.append((i - 1, j))
        else:
            path.append((i, j - 1))
    return np.array(path[::-1])
