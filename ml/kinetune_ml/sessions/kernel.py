"""The compiled parts of finding repetitions: matching a template, chaining matches into sets, and averaging them.

A series is given as its running `totals` (time + 1, channels), so the mean over any span costs two look-ups.
A template is (phases, channels). Starts and lengths are in rows of the series, and may be fractional.
"""

import numpy as np
from numba import njit, types

from kinetune_ml.arrays import Array
from kinetune_ml.compiled import given

#: The columns of a table of matches.
START, LENGTH, SCORE = 0, 1, 2
#: The share of its length by which a repetition may overlap the one before it.
_MAX_OVERLAP = 0.25
#: The cost of overlapping by a whole length, and of a change of tempo by a factor of e, squared.
_OVERLAP_COST = 1.0
_TEMPO_CHANGE_COST = 0.8
#: A match's gain grows as this power of its length. Just under 1, so that two repetitions beat one of both.
_LENGTH_POWER = 0.85

_TABLE = given(types.float64, 2)
_VALUES = given(types.float64, 1)
_NEW_TABLE = types.float64[:, ::1]


@njit(nogil=True, cache=True, fastmath=True)
def _fill_cells(totals: Array, start: float, width: float, cells: Array) -> None:
    """Fill `cells` (n, channels) with the series' means over spans that are `width` rows apart, and twice as wide.

    Past either end, the series keeps its last value.
    """
    last_row, scale = len(totals) - 1, 1 / (2 * width)
    for channel in range(totals.shape[1]):
        one_back = two_back = 0.0
        for edge in range(len(cells) + 2):
            place = start + (edge - 0.5) * width
            row = min(max(int(place), 0), last_row - 1)
            low = totals[np.uintp(row), channel]
            total = low + (totals[np.uintp(row + 1), channel] - low) * (place - row)
            if edge > 1:
                cells[np.uintp(edge - 2), channel] = (total - two_back) * scale
            one_back, two_back = total, one_back


@njit(types.float64[:, :, ::1](_TABLE, _TABLE, types.intp), nogil=True, cache=True)
def cut(totals: Array, matches: Array, phases: int) -> Array:
    """Return each match's span of the series, stretched to `phases` steps: (matches, phases, channels)."""
    pieces = np.empty((len(matches), phases, totals.shape[1]))
    for number in range(len(matches)):
        _fill_cells(totals, matches[number, START], matches[number, LENGTH] / phases, pieces[number])
    return pieces


@njit(nogil=True, cache=True, fastmath=True)
def _slide(cells: Array, shape: Array, centre: Array, dots: Array, powers: Array, offsets: Array) -> None:
    """At each position in `cells` (channels, n), compare the next phases with a `shape` (channels, phases).

    Fills in their dot product, their power about their own mean, and that mean's squared distance from `centre`.
    """
    positions, phases = np.uintp(len(dots)), np.uintp(shape.shape[1])
    sums = np.empty(len(dots), np.float32)
    dots[:], powers[:], offsets[:] = 0, 0, 0
    for channel in range(len(cells)):
        values = cells[channel]
        sums[:] = 0
        for phase in range(phases):
            weight = shape[channel, phase]
            for at in range(positions):
                value = values[at + phase]
                dots[at] += weight * value
                sums[at] += value
                powers[at] += value * value
        for at in range(positions):
            mean = sums[at] / np.float32(phases)
            powers[at] -= mean * sums[at]
            offsets[at] += (mean - centre[channel]) ** 2


@njit(_NEW_TABLE(_TABLE, _TABLE, _VALUES, *[types.float64] * 3), nogil=True, cache=True, fastmath=True)
def match(
    totals: Array, template: Array, lengths: Array, size_weight: float, posture_weight: float, floor: float
) -> Array:
    """Return the places where the template fits, at any of the `lengths`, as rows of (start, length, score).

    score = correlation - size_weight * log(ratio of sizes)^2 - posture_weight * |difference of means|^2

    Only peaks that score above `floor` are kept. They are sorted by their start.
    """
    phases, channels = template.shape
    centre = (template.sum(axis=0) / phases).astype(np.float32)
    shape = np.ascontiguousarray((template - centre).T).astype(np.float32)
    power = (shape * shape).sum() + np.float32(1e-12)
    rows = len(totals) - 1
    # A repetition may be cut short by either end of the series, by this many phases.
    overhang = phases // 6
    found = np.empty((int((rows * phases / lengths + phases).sum()) // 2 + len(lengths), 3))
    count = 0
    for length in lengths:
        width = length / phases
        positions = int(rows / width) + 2 * overhang - phases + 1
        if positions < 1:
            continue
        cells = np.empty((channels, positions + phases - 1), np.float32)
        _fill_cells(totals, -overhang * width, width, cells.T)
        dots, powers, offsets = np.empty((3, positions), np.float32)
        _slide(cells, shape, centre, dots, powers, offsets)
        for at in range(positions):
            powers[at] = max(powers[at], np.float32(1e-6))
            dots[at] = dots[at] / np.sqrt(powers[at] * power) - np.float32(posture_weight) * offsets[at]
        for at in range(positions):
            score = float(dots[at])
            if score <= floor or (at and dots[at - 1] >= score) or (at + 1 < positions and dots[at + 1] > score):
                continue
            score -= size_weight * (np.log(powers[at] / power) / 2) ** 2
            if score > floor:
                found[count, START], found[count, LENGTH], found[count, SCORE] = (at - overhang) * width, length, score
                count += 1
    return found[np.argsort(found[:count, START], kind="mergesort")]


@njit(types.intp[:, ::1](_TABLE, _VALUES, _VALUES, *[types.float64] * 3), nogil=True, cache=True, fastmath=True)
def chain(
    matches: Array, gains: Array, pause_costs: Array, max_pause_cost: float, max_pause: float, entry_cost: float
) -> Array:
    """Choose the sequence of matches that gains the most. Return rows of (match, number of its set), in order.

    A set costs `entry_cost`. A pause within one lasts `max_pause` rows at most, and costs the rise over it of the
    running total `pause_costs`, up to `max_pause_cost`.
    """
    useful = np.flatnonzero(gains > 0)
    count, last_row = len(useful), len(pause_costs) - 1
    starts, lengths = matches[:, START][useful], matches[:, LENGTH][useful]
    ends, log_lengths = starts + lengths, np.log(lengths)
    costs_at_end = np.array([pause_costs[min(max(int(end), 0), last_row)] for end in ends])
    reach = max_pause + (lengths.max() if count else 0)
    best, before, is_first = np.empty(count), np.full(count, -1), np.zeros(count, np.bool_)
    # Matches before `oldest` are too far back to share a set with the present one. `closed` is the best of them.
    oldest, closed, closed_gain = 0, -1, 0.0
    for now in range(count):
        start, length = starts[now], lengths[now]
        while starts[oldest] < start - reach:
            if best[oldest] > closed_gain:
                closed, closed_gain = oldest, best[oldest]
            oldest += 1
        cost_at_start = pause_costs[min(max(int(start), 0), last_row)]
        gain, before[now], is_first[now] = closed_gain - entry_cost, closed, True
        for earlier in range(oldest, now):
            pause = start - ends[earlier]
            if best[earlier] <= gain or -pause > _MAX_OVERLAP * min(length, lengths[earlier]):
                continue
            cost = _TEMPO_CHANGE_COST * (log_lengths[now] - log_lengths[earlier]) ** 2
            if pause < 0:
                cost -= _OVERLAP_COST * pause / length
            else:
                cost += min(cost_at_start - costs_at_end[earlier], max_pause_cost)
            is_new_set = pause > max_pause or cost > entry_cost
            total = best[earlier] - (entry_cost if is_new_set else cost)
            if total > gain:
                gain, before[now], is_first[now] = total, earlier, is_new_set
        best[now] = gain + gains[useful[now]]

    chosen, size = np.empty((count, 2), np.intp), 0
    now = int(best.argmax()) if count and best.max() > 0 else -1
    while now >= 0:
        chosen[size, 0], chosen[size, 1] = useful[now], is_first[now]
        now, size = before[now], size + 1
    chosen = chosen[:size][::-1].copy()
    chosen[:, 1] = chosen[:, 1].cumsum() - 1
    return chosen


@njit(_NEW_TABLE(_TABLE, types.intp, _VALUES, types.float64, types.float64), nogil=True, cache=True, fastmath=True)
def match_next(totals: Array, phases: int, lengths: Array, least_size: float, floor: float) -> Array:
    """As `match`, with no template: a span's score is its likeness to the span of the same length that follows it.

    Spans are tried four to a length. Those whose standard deviation is under `least_size` are passed over.
    """
    rows, channels, stride = len(totals) - 1, totals.shape[1], phases // 4
    found = np.empty((int((4 * rows / lengths).sum()) + len(lengths), 3))
    count = 0
    for length in lengths:
        width = length / phases
        quarters = int(rows / width) // stride
        if quarters < 8:
            continue
        cells = np.empty((quarters * stride, channels), np.float32)
        _fill_cells(totals, 0.0, width, cells)
        # Running totals by quarter of a span: of the values, their squares, and their products one span apart.
        sums, squares, products = np.zeros((quarters + 1, channels)), np.zeros(quarters + 1), np.zeros(quarters + 1)
        for quarter in range(quarters):
            square = product = 0.0
            later = phases if quarter < quarters - 4 else 0
            for channel in range(channels):
                total = 0.0
                for at in range(np.uintp(quarter * stride), np.uintp((quarter + 1) * stride)):
                    value = float(cells[at, channel])
                    total += value
                    square += value * value
                    product += value * cells[at + np.uintp(later), channel]
                sums[quarter + 1, channel] = sums[quarter, channel] + total
            squares[quarter + 1] = squares[quarter] + square
            products[quarter + 1] = products[quarter] + product
        for first in range(quarters - 7):
            middle, end = first + 4, first + 8
            power = squares[end] - squares[first]
            dot = products[middle] - products[first]
            for channel in range(channels):
                mean = (sums[end, channel] - sums[first, channel]) / (2 * phases)
                power -= 2 * phases * mean * mean
                dot -= phases * mean * mean
            if power > 2 * phases * least_size**2 and 2 * dot > floor * power:
                found[count, START], found[count, LENGTH] = first * stride * width, length
                found[count, SCORE] = 2 * dot / power
                count += 1
    return found[np.argsort(found[:count, START], kind="mergesort")]


@njit(_NEW_TABLE(given(types.float64, 3)), nogil=True, cache=True)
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


@njit(types.UniTuple(types.float64[::1], 3)(given(types.float64, 3)), nogil=True, cache=True, fastmath=True)
def agreement(pieces: Array) -> tuple[Array, Array, Array]:
    """Compare each of two or more pieces with the mean of the others, all less their own means.

    Returns their correlations; the variance of each that the others explain; and the variance of the others' mean.
    """
    count, phases, channels = pieces.shape
    centred, total = pieces.copy(), np.zeros((phases, channels))
    for piece in centred:
        piece -= piece.sum(axis=0) / phases
        total += piece
    correlations, explained, variances = np.empty(count), np.empty(count), np.empty(count)
    for number, piece in enumerate(centred):
        dot = own_power = other_power = 0.0
        for phase in range(phases):
            for channel in range(channels):
                own = piece[phase, channel]
                other = (total[phase, channel] - own) / (count - 1)
                dot += own * other
                own_power += own * own
                other_power += other * other
        correlations[number] = dot / np.sqrt(own_power * other_power + 1e-18)
        explained[number], variances[number] = (2 * dot - other_power) / phases, other_power / phases
    return correlations, explained, variances


@njit(types.float64(_TABLE), nogil=True, cache=True, fastmath=True)
def variance(rows: Array) -> float:
    """Return the sum of the channels' variances."""
    return sum([rows[:, channel].var() for channel in range(rows.shape[1])])


@njit(types.float64[::1](_TABLE, *[types.float64] * 3), nogil=True, cache=True, fastmath=True)
def gains(matches: Array, period: float, floor: float, stretch_weight: float) -> Array:
    """Return what each match adds to a set. It grows with the match's length."""
    log_stretches = np.log(matches[:, LENGTH] / period)
    margins = matches[:, SCORE] - floor - stretch_weight * log_stretches**2
    return margins * np.exp(_LENGTH_POWER * log_stretches)
