"""Finding the repetitions in a signal that is known to be one set, without a template."""

from dataclasses import replace

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions import kernel
from kinetune_ml.repetitions.kernel import LENGTH, START
from kinetune_ml.repetitions.movement import Movement, movements_in, running_totals
from kinetune_ml.repetitions.runs import PHASES, WITHIN_SET, Run, even_pause_costs, refine
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.signal import Signal

#: The quickest repetition that is looked for.
MIN_PERIOD_S = 0.35
#: The slowest, which is one with holds in it.
MAX_PERIOD_S = 20
#: The period is chosen on this much of the middle of a longer set.
_SEARCHED_S = 60
#: So many spans of each period are tried as the template.
_SEEDS = 6
#: The signal is known to be one set, so starting it and pausing in it cost little.
_ONE_SET = replace(WITHIN_SET, entry_cost=0.2, max_pause_cost=0.2)
#: Two repetitions fit wherever one does, so the shortest period wins that explains this share of what the best does.
#: Left and right lunges differ more than the two halves of a quick movement do, so the share falls with the period.
_PERIODS_S = (0.8, 1.8)
_SHARES_OF_BEST = (0.92, 0.66)
#: A run is tested for being half-repetitions if it has this many, since the test needs several pairs.
_MIN_HALVES = 8
#: Each must also be under this long.
_MAX_HALF_S = 0.9
#: They are halves if neighbours differ this many times as much as alternate ones do.
_ALTERNATION = 1.3
#: They are compared at this many phases, since they are short.
_HALF_PHASES = 6
#: With `n` repetitions, noise correlates with itself by about this over sqrt(n - 1).
_CHANCE_CORRELATION = 0.25
#: Repetitions of these sizes, in g, need this quality. Someone who keeps still sways and breathes, so faint ones
#: need more, and those under the first size are never enough.
_SIZES_G = (0.01, 0.1, 0.3)
_MIN_QUALITIES = (0.58, 0.5, 0.36)


def count_repetitions(signal: Signal, layout: Layout) -> int | None:
    """Return the number of repetitions in a signal that is known to be one set, or `None` if it does not repeat."""
    runs = ((movement, find_repetitions(movement)) for movement in movements_in(signal, layout.sensor))
    return sum(len(run) for movement, run in runs if run and is_convincing(movement, run)) or None


def find_repetitions(movement: Movement, period_s: float | None = None) -> Run | None:
    """Return the likeliest two or more repetitions. Something is found in most noise too; see `is_convincing`.

    `period_s` is a rough time for one, if that is known.
    """
    middle_s = movement.duration_s / 2
    rows = movement.rows(middle_s - _SEARCHED_S / 2, middle_s + _SEARCHED_S / 2)
    periods = _likely_periods(movement.series[rows], movement.rate_hz)
    if period_s:
        expected = period_s * movement.rate_hz
        periods = [each for each in periods if 0.65 < each / expected < 1.25] or [expected]
    runs = [run for period in periods if (run := _best_run(movement, rows, period))]
    if not runs:
        return None
    runs = [run for run in runs if not _is_out_and_back(movement, run)] or runs
    # Each period smooths the signal in its own way, so they are compared at one common resolution.
    step = max(1, max(runs, key=lambda run: _explained_variation(movement, run, PHASES)).period / 16)
    explained = [_explained_variation(movement, run, max(4, round(run.period / step))) for run in runs]
    good = [
        run
        for run, own in zip(runs, explained, strict=True)
        if own >= max(explained) * np.interp(run.period / movement.rate_hz, _PERIODS_S, _SHARES_OF_BEST)
    ]
    run = refine(movement, min(good, key=lambda run: run.period), is_one_set=True)
    return run if len(run) > 1 else None


def is_convincing(movement: Movement, run: Run) -> bool:
    """Return whether the repetitions are large enough, alike enough, and most of the movement that there is."""
    correlations, _, variances = kernel.agreement(run.pieces(movement))
    spread_totals = running_totals(movement.spread)
    starts = run.matches[:, START]
    edges = np.interp([starts, starts + run.matches[:, LENGTH]], np.arange(len(spread_totals)), spread_totals)
    coverage = min(1, (edges[1] - edges[0]).sum() / (spread_totals[-1] + 1e-9))
    quality = (np.median(correlations) - _CHANCE_CORRELATION / np.sqrt(len(run) - 1)) * np.sqrt(coverage)
    return bool(quality >= np.interp(np.sqrt(np.median(variances)), _SIZES_G, _MIN_QUALITIES, left=np.inf))


def _is_out_and_back(movement: Movement, run: Run) -> bool:
    """Return whether quick repetitions are really halves: each is more like the next but one than the next."""
    if len(run) < _MIN_HALVES or run.period > _MAX_HALF_S * movement.rate_hz:
        return False
    pieces = run.pieces(movement, _HALF_PHASES)
    one_apart, two_apart = (np.median(np.square(pieces[lag:] - pieces[:-lag]).sum(axis=1), axis=0) for lag in (1, 2))
    # It is enough that one channel alternates, if that one moves.
    return bool((one_apart > _ALTERNATION * two_apart + kernel.variance(pieces[0]) / 20).any())


def _likely_periods(series: Array, rate_hz: float) -> list[float]:
    """Return candidate periods, in rows, from the peaks of the series' autocorrelation.

    Both the position and the speed are used, since pauses blur the first's peaks, and harmonics the second's.
    """
    offsets = series - np.median(series, axis=0)
    distances = np.linalg.norm(offsets, axis=1, keepdims=True)
    position = offsets * np.minimum(1, 1.5 * np.quantile(distances, 0.8) / (distances + 1e-9))
    speed = np.gradient(gaussian_filter1d(position, max(0.5, 0.15 * rate_hz), axis=0), axis=0)
    lags = []
    for rows in (position - position.mean(axis=0), speed):
        correlations = _autocorrelation(rows)[: int(min(0.62 * len(rows), MAX_PERIOD_S * rate_hz)) + 2]
        peaks, properties = find_peaks(correlations, prominence=0.08)
        strengths = (correlations[peaks] + 0.3 * properties["prominences"]) * np.sqrt(1 - peaks / len(rows))
        is_possible = peaks >= max(3, MIN_PERIOD_S * rate_hz)
        peaks, strengths = peaks[is_possible], strengths[is_possible]
        strongest = peaks[np.argsort(-strengths)[:2]]
        shortest = peaks[strengths > 0.4 * strengths.max(initial=0)][:3]
        lags += [*strongest.tolist(), *shortest.tolist()]
    distinct: list[float] = []
    for lag in sorted(lags):
        if not distinct or lag > 1.15 * distinct[-1]:
            distinct.append(float(lag))
    return distinct


def _autocorrelation(rows: Array) -> Array:
    """Return the cosine, at each lag, between the two parts of the rows that then overlap."""
    count, size = len(rows), next_fast_len(2 * len(rows))
    products = irfft(np.square(np.abs(rfft(rows, size, axis=0))).sum(axis=1), size)[:count]
    powers, lags = running_totals(np.square(rows).sum(axis=1)), np.arange(count)
    return products / np.sqrt(powers[count - lags] * (powers[count] - powers[lags]) + 1e-18)


def _best_run(movement: Movement, rows: slice, period: float) -> Run | None:
    """Try spans of one period as the template, and then the median of what the best of them matched."""
    pause_costs = even_pause_costs(rows, period)

    def matched(template: Array) -> Run:
        runs = _ONE_SET.runs(movement, rows, template, period, pause_costs, _SEARCHED_S)
        return Run(np.concatenate([np.empty((0, 3)), *(run.matches for run in runs)]))

    seeds = np.zeros((_SEEDS, 3))
    seeds[:, START], seeds[:, LENGTH] = np.linspace(rows.start, rows.stop - period, _SEEDS), period
    runs = [run for run in map(matched, Run(seeds).pieces(movement)) if len(run) > 1]
    if not runs:
        return None
    best = max(runs, key=lambda run: _explained_variation(movement, run, PHASES))
    again = matched(kernel.median_piece(best.pieces(movement)))
    return again if len(again) > 1 else best


def _explained_variation(movement: Movement, run: Run, phases: int) -> float:
    """Return the sum of squares of the repetitions that the others explain. One jolt cannot add much to it."""
    _, explained, variances = kernel.agreement(run.pieces(movement, phases))
    lengths = run.matches[:, LENGTH].copy()
    lengths[:-1] = np.minimum(lengths[:-1], np.diff(run.matches[:, START]))
    return float(lengths @ np.clip(explained, 0, 1.3 * variances.mean()))
