"""The compiled kernels of motion features. They hold no state and release the GIL.

Each 3-axis group of a window gives `SERIES` series: its projections on fixed directions; the projections of its part
across mean gravity; and three rotation-invariant series. MiniRocket's kernels (nine taps, three of them 2 and the
rest -1; Dempster and others, arXiv 2012.08791) then run over them at several dilations.
"""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only

#: Projections on directions that are spread over a hemisphere.
DIRECTIONS = 16
#: Projections of the part across gravity, which is a plane and so needs fewer.
ACROSS = 8
#: The magnitude, the part along gravity, and the magnitude of the part across it.
INVARIANT = 3
SERIES = DIRECTIONS + ACROSS + INVARIANT
#: For each series: its mean, log spread, highest and lowest value, and the share above its own mean.
STATISTICS = 5
#: For the posture features, a window is averaged down to this many steps.
_LEVEL_STEPS = 25
#: A kernel's row among the series, and the offsets of its three taps of weight 2.
_Taps = tuple[np.uintp, np.uintp, np.uintp, np.uintp]


_FILTER = types.float32[:, :, ::1](read_only(types.float32, 3), read_only(types.intp, 1), read_only(types.float32, 2))


@compiled(_FILTER, fastmath=True)
def apply_filter(windows: Array, starts: Array, taps: Array) -> Array:
    """Return filtered windows, whose step `i` is `taps[i]` times the input steps from `starts[i]` on."""
    out = np.empty((len(windows), len(starts), windows.shape[2]), np.float32)
    values = np.empty(windows.shape[1], np.float32)
    for number in range(len(windows)):
        for channel in range(windows.shape[2]):
            for t in range(len(values)):
                values[t] = windows[number, t, channel]
            for step in range(len(starts)):
                first, total = np.uintp(starts[step]), np.float32(0)
                for t in range(np.uintp(taps.shape[1])):
                    total += taps[step, t] * values[first + t]
                out[number, step, channel] = total
    return out


@compiled(fastmath=True)
def _derive_series(window: Array, gravity_of: Array, directions: Array, margin: int, series: Array) -> None:
    """Fill `series` (groups x SERIES, margin + time + margin). The margins hold each series' mean."""
    steps = len(window)
    axes = np.ascontiguousarray(window.T)
    for group, source in enumerate(gravity_of):
        down = np.zeros(3, np.float32)
        if source >= 0:
            for axis in range(3):
                down[axis] = axes[3 * source + axis].mean()
            down /= np.sqrt((down * down).sum()) + np.float32(1e-6)
        x, y, z = axes[3 * group], axes[3 * group + 1], axes[3 * group + 2]
        first = group * SERIES
        for index in range(DIRECTIONS + ACROSS):
            a, b, c = directions[index]
            if index >= DIRECTIONS:
                along = a * down[0] + b * down[1] + c * down[2]
                a, b, c = a - along * down[0], b - along * down[1], c - along * down[2]
            own = series[first + index, margin:]
            for t in range(steps):
                own[t] = a * x[t] + b * y[t] + c * z[t]
        magnitude, vertical, horizontal = series[first + SERIES - 3 : first + SERIES, margin:]
        for t in range(steps):
            square = x[t] * x[t] + y[t] * y[t] + z[t] * z[t]
            vertical[t] = down[0] * x[t] + down[1] * y[t] + down[2] * z[t]
            magnitude[t] = np.sqrt(square)
            horizontal[t] = np.sqrt(max(square - vertical[t] * vertical[t], np.float32(0)))
    for own in series:
        own[:margin] = own[margin + steps :] = own[margin : margin + steps].mean()


@compiled(fastmath=True, inline=True)
def _prepare_kernel(series: Array, kernels: Array, index: int, margin: int, steps: int, totals: Array) -> _Taps:
    """Return a kernel's `_Taps`, and fill `totals` with the sums over all nine taps, unless they are there already.

    Indices are unsigned and nothing is sliced, because the checks and views would cost more than the sums.
    """
    row, step = np.uintp(kernels[index, 0]), np.uintp(kernels[index, 1])
    at = np.uintp(margin - 4 * kernels[index, 1])
    if index == 0 or kernels[index, 0] != kernels[index - 1, 0] or kernels[index, 1] != kernels[index - 1, 1]:
        for t in range(np.uintp(len(totals))):
            total = np.float32(0)
            for tap in range(np.uintp(9)):
                total += series[row, at + tap * step + t]
            totals[t] = total
        # Past the window's end, no output is above any bias.
        for t in range(np.uintp(steps), np.uintp(len(totals))):
            totals[t] = 1e30
    first, second, third = np.uintp(kernels[index, 2]), np.uintp(kernels[index, 3]), np.uintp(kernels[index, 4])
    return row, at + step * first, at + step * second, at + step * third


@compiled(fastmath=True, inline=True)
def _output(series: Array, taps: _Taps, totals: Array, t: int | np.uintp) -> np.float32:
    """Return a kernel's output at time `t`: three times its chosen taps, less all nine."""
    row, a, b, c = taps
    return np.float32(3) * (series[row, a + t] + series[row, b + t] + series[row, c + t]) - totals[t]


@compiled(fastmath=True, inline=True)
def _count_above(values: Array, threshold: float) -> np.float32:
    count = np.int32(0)
    for t in range(np.uintp(len(values))):
        count = np.int32(count + (values[t] > threshold))
    return np.float32(count)


_SHARED = (read_only(types.float32, 3), read_only(types.intp, 1), read_only(types.float32, 2), read_only(types.intp, 2))


@compiled(types.float32[:, :, ::1](*_SHARED), fastmath=True)
def outputs(windows: Array, gravity_of: Array, directions: Array, kernels: Array) -> Array:
    """Return each kernel's output at 8 times in each window, for fitting biases: (kernels, n, 8)."""
    steps, margin = windows.shape[1], 4 * kernels[:, 1].max()
    series = np.empty((len(gravity_of) * SERIES, steps + 2 * margin), np.float32)
    totals, picked = np.empty(steps, np.float32), np.empty((len(kernels), len(windows), 8), np.float32)
    for number, window in enumerate(windows):
        _derive_series(window, gravity_of, directions, margin, series)
        for index in range(len(kernels)):
            taps = _prepare_kernel(series, kernels, index, margin, steps, totals)
            for part in range(8):
                t = np.uintp((part * steps // 8 + number) % steps)
                picked[index, number, part] = _output(series, taps, totals, t)
    return picked


@compiled(fastmath=True)
def _level_shares(window: Array, directions: Array, levels: Array, shares: Array) -> None:
    """Fill `shares`: for each direction, the share of the window's parts whose mean lies above its level."""
    parts, along = min(_LEVEL_STEPS, len(window)), np.empty(len(levels), np.float32)
    shares[:] = 0
    for part in range(parts):
        first, end = -(-part * len(window) // parts), -(-(part + 1) * len(window) // parts)
        along[:] = 0
        for channel in range(window.shape[1]):
            mean, own = window[first:end, channel].sum() / np.float32(end - first), directions[channel]
            for at in range(len(along)):
                along[at] += mean * own[at]
        for at in range(len(along)):
            shares[at] += np.float32(1 / parts) if along[at] > levels[at] else np.float32(0)


@compiled(
    types.float32[:, ::1](*_SHARED, *[read_only(types.float32, each) for each in (2, 2, 1)]),
    fastmath=True,
)
def features(
    windows: Array,
    gravity_of: Array,
    directions: Array,
    kernels: Array,
    biases: Array,
    level_directions: Array,
    levels: Array,
) -> Array:
    """Return the share of each kernel's output above its two `biases`, each series' `STATISTICS`, and level shares."""
    steps, margin = windows.shape[1], 4 * kernels[:, 1].max()
    # Whole SIMD vectors are faster than a loop's remainder, so a few steps too many are computed, and then masked.
    totals, each_step = np.empty(-(-steps // 32) * 32, np.float32), np.float32(1 / steps)
    series = np.empty((len(gravity_of) * SERIES, len(totals) + 2 * margin), np.float32)
    rows = np.empty((len(windows), biases.size + len(series) * STATISTICS + len(levels)), np.float32)
    for number in range(len(windows)):
        _derive_series(windows[number], gravity_of, directions, margin, series)
        row, at = rows[number], 0
        for index in range(len(kernels)):
            taps = _prepare_kernel(series, kernels, index, margin, steps, totals)
            lower, upper = biases[index, 0], biases[index, 1]
            above_lower, above_upper = np.int32(0), np.int32(0)
            for t in range(np.uintp(len(totals))):
                output = _output(series, taps, totals, t)
                above_lower = np.int32(above_lower + (output > lower))
                above_upper = np.int32(above_upper + (output > upper))
            row[at], row[at + 1] = np.float32(above_lower) * each_step, np.float32(above_upper) * each_step
            at += 2
        for padded in series:
            own, mean = padded[margin : margin + steps], padded[0]
            high, low, square = own[0], own[0], np.float32(0)
            for t in range(steps):
                high, low = max(high, own[t]), min(low, own[t])
                square += (own[t] - mean) ** 2
            row[at], row[at + 1] = mean, np.log(np.sqrt(square / steps) + 0.01)
            row[at + 2], row[at + 3] = high, low
            row[at + 4] = _count_above(own, mean + np.float32(1e-4)) / steps
            at += STATISTICS
        _level_shares(windows[number], level_directions, levels, row[at:])
    return rows


@compiled(types.float32[:, :, ::1](*_SHARED[:3], read_only(types.intp, 1)), fastmath=True)
def coarse_features(windows: Array, gravity_of: Array, directions: Array, lags: Array) -> Array:
    """Return each series' mean, and the logs of its spread and of its change over each lag: (n, series, 2 + lags)."""
    steps = windows.shape[1]
    series = np.empty((len(gravity_of) * SERIES, steps + 2), np.float32)
    rows = np.empty((len(windows), len(series), 2 + len(lags)), np.float32)
    for number in range(len(windows)):
        _derive_series(windows[number], gravity_of, directions, 1, series)
        for index in range(len(series)):
            own, mean, total = series[index, 1:], series[index, 0], np.float32(0)
            for t in range(steps):
                total += (own[t] - mean) ** 2
            rows[number, index, 0], rows[number, index, 1] = mean, np.log(np.sqrt(total / steps) + 0.01)
            for at, lag in enumerate(lags):
                later, total = own[lag:], np.float32(0)
                for t in range(steps - lag):
                    total += abs(later[t] - own[t])
                rows[number, index, 2 + at] = np.log(total / max(1, steps - lag) + 0.01)
    return rows
