"""The compiled parts of finding repetitions: matching a template, chaining matches into sets, and averaging them.

A series is given as its running `totals` (time + 1, channels), so the mean over any span costs two look-ups.
A template is (phases, channels). Starts and lengths are in rows of the series, and may be fractional.
Loops are written out, since numba takes seconds to compile each of NumPy's whole-array calls.
"""

import numpy as np
from numba import types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import compiled, read_only

#: The columns of a table of matches.
START = 0
LENGTH = 1
SCORE = 2
#: The share of its length by which a repetition may overlap the one before it.
_MAX_OVERLAP = 0.25
#: The cost of overlapping by a whole length.
_OVERLAP_COST = 1.0
#: The cost of a change of tempo between neighbours is this times the square of its log.
_TEMPO_CHANGE_COST = 0.8
#: A repetition may be cut short by either end of the series, by this share of itself.
_OVERHANG = 1 / 6

_TABLE = read_only(types.float64, 2)
_PIECES = read_only(types.float64, 3)
_VALUES = read_only(types.float64, 1)
_NEW_TABLE = types.float64[:, ::1]


@compiled(fastmath=True)
def _cells(totals: Array, start: float, width: float, count: int) -> Array:
    """Return the series' means (count, channels) over spans that are `width` rows apart, and twice as wide.

    Past either end, the series keeps its last value.
    """
    channels, last_row, scale = totals.shape[1], len(totals) - 1, 1 / (2 * width)
    cells = np.empty((count + 2, channels))
    for edge in range(count + 2):
        place = start + (edge - 0.5) * width
        row = min(max(int(place), 0), last_row - 1)
        share, below, above, at = place - row, np.uintp(row), np.uintp(row + 1), np.uintp(edge)
        for channel in range(np.uintp(channels)):
            cells[at, channel] = totals[below, channel] + (totals[above, channel] - totals[below, channel]) * share
    values, two_on = cells.reshape(-1), np.uintp(2 * channels)
    means = np.empty(count * channels)
    for index in range(np.uintp(len(means))):
        means[index] = (values[index + two_on] - values[index]) * scale
    return means.reshape(count, channels)


@compiled(types.float64[:, :, ::1](_TABLE, _TABLE, types.intp))
def cut(totals: Array, matches: Array, phases: int) -> Array:
    """Return each match's span of the series, stretched to `phases` steps: (matches, phases, channels)."""
    pieces = np.empty((len(matches), phases, totals.shape[1]))
    for number in range(len(matches)):
        cells = _cells(totals, matches[number, START], matches[number, LENGTH] / phases, phases)
        for phase in range(phases):
            for channel in range(totals.shape[1]):
                pieces[number, phase, channel] = cells[phase, channel]
    return pieces


@compiled(fastmath=True)
def _by_channel(rows: Array, centre: Array) -> Array:
    """Return the rows less a centre, as float32 (channels, rows), over which loops are vectorised."""
    transposed = np.empty((rows.shape[1], len(rows)), np.float32)
    for channel in range(rows.shape[1]):
        for row in range(np.uintp(len(rows))):
            transposed[channel, row] = rows[row, channel] - centre[channel]
    return transposed


@compiled(fastmath=True)
def _column_means(rows: Array) -> Array:
    means = np.zeros(rows.shape[1])
    for row in range(len(rows)):
        for channel in range(rows.shape[1]):
            means[channel] += rows[row, channel] / len(rows)
    return means


@compiled(types.float64(_TABLE), fastmath=True)
def variance(rows: Array) -> float:
    """Return the sum of the channels' variances."""
    means, total = _column_means(rows), 0.0
    for row in range(len(rows)):
        for channel in range(rows.shape[1]):
            total += (rows[row, channel] - means[channel]) ** 2
    return total / len(rows)


@compiled(fastmath=True)
def _sliding_sums(values: Array, size: int) -> Array:
    """Return the sum of each `size` values in a row. `size` is a multiple of 3, which saves two thirds of the work."""
    threes, sums = np.empty(len(values) - 2, np.float32), np.zeros(len(values) - size + 1, np.float32)
    for at in range(np.uintp(len(threes))):
        threes[at] = values[at] + values[at + np.uintp(1)] + values[at + np.uintp(2)]
    for first in range(0, size, 3):
        for at in range(np.uintp(len(sums))):
            sums[at] += threes[at + np.uintp(first)]
    return sums


@compiled(fastmath=True)
def _sliding_moments(cells: Array, size: int) -> tuple[Array, Array]:
    """Return, for each `size` consecutive cells (channels, n), their scatter and their mean's squared norm."""
    squares, offsets = np.zeros(cells.shape[1], np.float32), np.zeros(cells.shape[1] - size + 1, np.float32)
    for channel in range(len(cells)):
        for at in range(np.uintp(len(squares))):
            squares[at] += cells[channel, at] * cells[channel, at]
        sums = _sliding_sums(cells[channel], size)
        for at in range(np.uintp(len(sums))):
            offsets[at] += sums[at] * sums[at] * np.float32(1 / size**2)
    powers = _sliding_sums(squares, size)
    for at in range(np.uintp(len(powers))):
        powers[at] = max(powers[at] - np.float32(size) * offsets[at], np.float32(1e-5))
    return powers, offsets


@compiled(fastmath=True)
def _sliding_dots(cells: Array, shape: Array, first: int, end: int, dots: Array) -> None:
    """Add to `dots` the product of the shape's phases from `first` to `end` with the cells from each position on."""
    one, two = np.uintp(1), np.uintp(2)
    for channel in range(len(cells)):
        for phase in range(first, end, 3):
            a, b, c = shape[channel, phase], shape[channel, phase + 1], shape[channel, phase + 2]
            values = cells[channel, phase - first :]
            for at in range(np.uintp(len(dots))):
                dots[at] += a * values[at] + b * values[at + one] + c * values[at + two]


@compiled(fastmath=True)
def _scores(part_dots: Array, start_phase: int, step: int, scales: Array, penalties: Array) -> Array:
    """Add up the dot products of the template's parts, in the order that starts at part `start_phase`."""
    scores, parts = np.zeros(len(scales), np.float32), len(part_dots)
    for part in range(parts):
        dots = part_dots[(start_phase + part) % parts, part * step :]
        for at in range(np.uintp(len(scores))):
            scores[at] += dots[at]
    for at in range(np.uintp(len(scores))):
        scores[at] = scores[at] * scales[at] - penalties[at]
    return scores


_MATCH = types.Tuple((types.float64[:, :, ::1], types.intp[::1]))


@compiled(_MATCH(_TABLE, _TABLE, types.intp, _VALUES, *[types.float64] * 3), fastmath=True)
def match(
    totals: Array,
    template: Array,
    start_phases: int,
    lengths: Array,
    size_weight: float,
    posture_weight: float,
    floor: float,
) -> tuple[Array, Array]:
    """Find the places where the template fits, at any of the `lengths`, as rows of (start, length, score).

    score = correlation - size_weight * log(ratio of sizes)^2 - posture_weight * |difference of means|^2

    Only peaks that score above `floor` are kept. The template is taken to begin at each of so many evenly spaced
    `start_phases` in turn, a multiple of 3 phases apart. Returns a table for each, and how many of its rows are filled.
    """
    phases, rows = len(template), len(totals) - 1
    step, overhang = phases // start_phases, int(_OVERHANG * phases)
    centre, power = _column_means(template), np.float32(phases * variance(template) + 1e-12)
    shape, capacity = _by_channel(template, centre), 0
    for length in lengths:
        capacity += int(rows * phases / length) // 2 + phases
    found, counts = np.empty((start_phases, capacity, 3)), np.zeros(start_phases, np.intp)
    for length in lengths:
        width = length / phases
        size = int(rows / width) + 2 * overhang
        if size < phases:
            continue
        cells = _by_channel(_cells(totals, -overhang * width, width, size), centre)
        powers, penalties = _sliding_moments(cells, phases)
        scales = np.empty(len(powers), np.float32)
        for at in range(np.uintp(len(powers))):
            scales[at] = np.float32(1) / np.sqrt(powers[at] * power)
            penalties[at] *= np.float32(posture_weight)
        part_dots = np.zeros((start_phases, size - step + 1), np.float32)
        for part in range(start_phases):
            _sliding_dots(cells, shape, part * step, (part + 1) * step, part_dots[part])
        for start_phase in range(start_phases):
            scores, last = _scores(part_dots, start_phase, step, scales, penalties), len(scales) - 1
            for at in range(last + 1):
                peak = scores[np.uintp(at)]
                if peak <= floor or (at > 0 and scores[at - 1] >= peak) or (at < last and scores[at + 1] > peak):
                    continue
                score = peak - size_weight * (np.log(powers[at] / power) / 2) ** 2
                if score > floor:
                    row = found[start_phase, counts[start_phase]]
                    row[START], row[LENGTH], row[SCORE] = (at - overhang) * width, length, score
                    counts[start_phase] += 1
    return found, counts


@compiled(_NEW_TABLE(_TABLE, types.intp, _VALUES, types.float64, types.float64), fastmath=True)
def match_next(totals: Array, phases: int, lengths: Array, min_size: float, floor: float) -> Array:
    """Find matches with no template: a span's score is its correlation with the span of the same length after it.

    Spans start a quarter of a length apart. Those whose standard deviation is under `min_size` are skipped.
    """
    rows, centre, capacity = len(totals) - 1, np.zeros(totals.shape[1]), 0
    for length in lengths:
        capacity += int(4 * rows / length) + 1
    found, count = np.empty((capacity, 3)), 0
    for length in lengths:
        width = length / phases
        size = int(rows / width)
        if size < 2 * phases:
            continue
        cells = _by_channel(_cells(totals, 0.0, width, size), centre)
        powers, offsets = _sliding_moments(cells, 2 * phases)
        products = np.zeros(size - phases, np.float32)
        for channel in range(len(cells)):
            for at in range(np.uintp(len(products))):
                products[at] += cells[channel, at] * cells[channel, at + np.uintp(phases)]
        dots = _sliding_sums(products, phases)
        for at in range(0, len(powers), phases // 4):
            score = 2 * (dots[at] - phases * offsets[at]) / powers[at]
            if score > floor and powers[at] > 2 * phases * min_size**2:
                found[count, START], found[count, LENGTH], found[count, SCORE] = at * width, length, score
                count += 1
    return found[:count]


@compiled(types.intp[:, ::1](_TABLE, _VALUES, _VALUES, *[types.float64] * 3), fastmath=True)
def chain(
    matches: Array, gains: Array, pause_costs: Array, max_pause_cost: float, max_pause: float, entry_cost: float
) -> Array:
    """Choose the sequence of matches with the highest total gain, by dynamic programming. They are sorted by start.

    A set costs `entry_cost`. A pause within one lasts `max_pause` rows at most, and costs the rise over it of the
    running total `pause_costs`, up to `max_pause_cost`. Returns rows of (match, whether it begins a set), last first.
    """
    count, last_row, reach = len(matches), len(pause_costs) - 1, max_pause
    ends, costs_at_end, log_lengths = np.empty(count), np.empty(count), np.empty(count)
    for now in range(count):
        ends[now] = matches[now, START] + matches[now, LENGTH]
        log_lengths[now] = np.log(matches[now, LENGTH])
        costs_at_end[now] = pause_costs[min(max(int(ends[now]), 0), last_row)]
        reach = max(reach, max_pause + matches[now, LENGTH])
    best, links = np.empty(count), np.empty((count, 2), np.intp)
    # Matches before `oldest` are too far back to share a set with the present one. `closed` is the best of them.
    oldest, closed, closed_gain = 0, -1, 0.0
    last, last_gain = -1, 0.0
    for now in range(count):
        start, length = matches[now, START], matches[now, LENGTH]
        while matches[oldest, START] < start - reach:
            if best[oldest] > closed_gain:
                closed, closed_gain = oldest, best[oldest]
            oldest += 1
        cost_at_start = pause_costs[min(max(int(start), 0), last_row)]
        gain, before, is_first = closed_gain - entry_cost, closed, True
        for earlier in range(now - 1, oldest - 1, -1):
            at = np.uintp(earlier)
            pause = start - ends[at]
            if best[at] <= gain or -pause > _MAX_OVERLAP * min(length, matches[at, LENGTH]):
                continue
            cost = _TEMPO_CHANGE_COST * (log_lengths[now] - log_lengths[at]) ** 2
            if pause < 0:
                cost -= _OVERLAP_COST * pause / length
            else:
                cost += min(cost_at_start - costs_at_end[at], max_pause_cost)
            is_new_set = pause > max_pause or cost > entry_cost
            total = best[at] - (entry_cost if is_new_set else cost)
            if total > gain:
                gain, before, is_first = total, earlier, is_new_set
        best[now], links[now, 0], links[now, 1] = gain + gains[now], before, is_first
        if best[now] > last_gain:
            last, last_gain = now, best[now]

    chosen, size = np.empty((count, 2), np.intp), 0
    while last >= 0:
        chosen[size, 0], chosen[size, 1] = last, links[last, 1]
        last, size = links[last, 0], size + 1
    return chosen[:size]


@compiled(_NEW_TABLE(_PIECES))
def median_piece(pieces: Array) -> Array:
    """Return the median over the first axis. For so few pieces, an insertion sort is far faster than NumPy."""
    count, phases, channels = pieces.shape
    median, values = np.empty((phases, channels)), np.empty(count)
    for phase in range(phases):
        for channel in range(channels):
            for number in range(count):
                value, at = pieces[number, phase, channel], number
                while at and values[at - 1] > value:
                    values[at] = values[at - 1]
                    at -= 1
                values[at] = value
            median[phase, channel] = (values[(count - 1) // 2] + values[count // 2]) / 2
    return median


@compiled(types.UniTuple(types.float64[::1], 3)(_PIECES), fastmath=True)
def agreement(pieces: Array) -> tuple[Array, Array, Array]:
    """Compare each of two or more pieces with the mean of the others, all less their own means.

    Returns their correlations; the variance of each that the others explain; and the variance of the others' mean.
    """
    count, phases, channels = pieces.shape
    centred, total = np.empty(pieces.shape), np.zeros((phases, channels))
    for number in range(count):
        means = _column_means(pieces[number])
        for phase in range(phases):
            for channel in range(channels):
                centred[number, phase, channel] = pieces[number, phase, channel] - means[channel]
                total[phase, channel] += centred[number, phase, channel]
    correlations, explained, variances = np.empty(count), np.empty(count), np.empty(count)
    for number in range(count):
        dot = own_power = other_power = 0.0
        for phase in range(phases):
            for channel in range(channels):
                own = centred[number, phase, channel]
                other = (total[phase, channel] - own) / (count - 1)
                dot += own * other
                own_power += own * own
                other_power += other * other
        correlations[number] = dot / np.sqrt(own_power * other_power + 1e-18)
        explained[number], variances[number] = (2 * dot - other_power) / phases, other_power / phases
    return correlations, explained, variances


@compiled(types.intp(read_only(types.float32, 2), read_only(types.intp, 1), read_only(types.intp, 1)))
def closest_lag(samples: Array, rows: Array, lags: Array) -> int:
    """Return the lag at which the samples at `rows` recur most closely, or 0 if there are no lags."""
    closest, min_total = 0, np.inf
    for lag in lags:
        total = 0.0
        for row in rows:
            for channel in range(samples.shape[1]):
                total += (samples[row, channel] - samples[row + lag, channel]) ** 2
            if total >= min_total:
                break
        if total < min_total:
            closest, min_total = lag, total
    return closest
