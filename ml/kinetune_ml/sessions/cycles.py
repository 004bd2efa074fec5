"""Counting the repetitions of a movement, by following its phase.

One cycle's shape is learnt from the movement itself, so it does not matter how the sensor is worn. The phase may
run at half to twice its usual pace, or stand still. The count is the phase passed, so a pause adds nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from kinetune_ml.arrays import Array
from kinetune_ml.sessions.kernel import averaged, explained, follow_cycle, sampled

SHORTEST_S, LONGEST_S = 0.4, 20
_STEPS, _PHASES = 16, 32
#: Taken from each step: within the core, where a sloppy cycle still counts; outside it; and in another posture.
_TOLL, _TOLL_OUTSIDE, _POSTURE_TOLL = -0.22, 0.5, 2
_SEEDS, _ROUNDS = 5, 2
#: Cycles beyond a break, at either end, must fit this well against the rest.
_BREAK_S, _LEAST_EDGE_FIT = 1.5, 0.75
#: Two cycles fit wherever one does, so the shortest period wins that fits nearly as well as the best.
_NEARLY = 0.1
_COMMON_S, _TREND = 0.08, 0.5
_LEAST_FIT, _LEAST_CYCLES = 0.45, 1.7
#: In g, or rad/s. Less than this is the sway of someone who holds still.
_LEAST_SWING = 0.012


@dataclass(frozen=True, eq=False)
class Cycles:
    """The `times_s` at which the cycle advanced, `by` what share of itself, and to which `phases`.

    `fit` is the share of the movement's power that it explains.
    """

    period_s: float
    fit: float
    times_s: Array
    by: Array
    phases: Array

    @property
    def step_s(self) -> float:
        return self.period_s / _STEPS

    def sets(self, longest_pause_s: float) -> list["Cycles"]:
        breaks = np.flatnonzero(np.diff(self.times_s) > longest_pause_s) + 1
        parts = zip(*(np.split(each, breaks) for each in (self.times_s, self.by, self.phases)), strict=True)
        return [Cycles(self.period_s, self.fit, *part) for part in parts]

    @property
    def count(self) -> float:
        return float(self.by.sum())

    @property
    def tempo_s(self) -> float:
        """The median length of a cycle, which pauses do not lengthen."""
        passed = self.by.cumsum()
        later = np.interp(passed + 1, passed, self.times_s, right=np.nan)
        return float(np.nanmedian(later - self.times_s)) if self.count > 1.5 else self.period_s


def find_cycles(series: Array, rate_hz: float, core: slice) -> Cycles | None:
    """The cycles anywhere in `series` (time, channels) of the movement that fills its `core`, if that repeats."""
    if series[core].var(axis=0).sum() < _LEAST_SWING**2:
        return None
    if not (periods := _periods(series[core], rate_hz)):
        return None
    tolls = _tolls(series, core)
    found = [own for period in periods if (own := _follow(series, tolls, rate_hz, core, period))]
    if not (found := [each for each in found if each.fit > _LEAST_FIT]):
        return None
    # Each period sees the signal through its own filter, so they are compared on a common one, clear of the edges.
    first, last = (np.median([each.times_s[end] for each in found]) * rate_hz for end in (0, -1))
    rows = np.arange(round(first + 0.06 * (last - first)), round(last - 0.06 * (last - first)))
    plain = gaussian_filter1d(series[rows], _COMMON_S * rate_hz, axis=0)
    plain -= gaussian_filter1d(plain, _TREND * rate_hz * max(found, key=lambda each: each.fit).period_s, axis=0)
    merits = [each.fit + _share_explained(plain, rows / rate_hz, each) for each in found]
    good = [each for each, merit in zip(found, merits, strict=True) if merit >= max(merits) - _NEARLY]
    return min(good, key=lambda each: each.tempo_s)


def _tolls(series: Array, core: slice) -> Array:
    """Cycles need more proof outside the core, and far more in a posture that the core never comes near."""
    distances = np.linalg.norm(series - np.median(series[core], axis=0), axis=1)
    beyond = np.maximum(distances / (1.2 * np.quantile(distances[core], 0.85) + 0.1) - 1, 0)
    tolls = _TOLL_OUTSIDE + _POSTURE_TOLL * np.minimum(beyond, 1)
    tolls[core] -= _TOLL_OUTSIDE - _TOLL
    return tolls


def _share_explained(rows: Array, times_s: Array, cycles: Cycles) -> float:
    """The share of the rows' variance that their phase accounts for, less what it would by chance."""
    passed = np.interp(times_s, cycles.times_s, np.unwrap(cycles.phases, period=_PHASES))
    phases = passed.round().astype(int) % _PHASES
    cap = 4 * np.square(rows).sum(axis=1).mean()
    left = rows - averaged(rows, phases, np.zeros((_PHASES, rows.shape[1])))[phases]
    before, after = (np.minimum(np.square(each).sum(axis=1), cap).sum() for each in (rows, left))
    return float(1 - after / before / (1 - 1 / max(np.ptp(passed) / _PHASES, 1.5)))


def _periods(series: Array, rate_hz: float) -> list[float]:
    """Lags, in samples, at which the movement is like itself. Pauses blur its position, and harmonics its speed."""
    speed = gaussian_filter1d(series, 0.12 * rate_hz, axis=0, order=1)
    sizes = np.linalg.norm(speed, axis=1, keepdims=True) + 1e-9
    speed *= np.minimum(1, np.quantile(sizes, 0.85) / sizes)
    by_position, by_speed = (_best_lags(rows, rate_hz) for rows in (series - series.mean(axis=0), speed))
    periods: list[float] = []
    for lag in (*by_position[:2], *by_speed[:2], *(each / 2 for each in by_position[:1] + by_speed[:1])):
        if lag >= max(SHORTEST_S * rate_hz, 3) and all(abs(np.log(lag / each)) > 0.15 for each in periods):
            periods.append(lag)
    return periods


def _best_lags(rows: Array, rate_hz: float) -> list[float]:
    most = min(round(LONGEST_S * rate_hz), round(0.7 * len(rows)))
    size = next_fast_len(len(rows) + most, real=True)
    alike = irfft(np.square(np.abs(rfft(rows.T, size))).sum(axis=0), size)[:most]
    peaks, shape = find_peaks(alike / (alike[0] + 1e-12), prominence=0.05)
    heights = shape["prominences"] + alike[peaks] / (alike[0] + 1e-12)
    return [float(each) for each in peaks[np.argsort(-heights)] if each >= SHORTEST_S * rate_hz]


def _follow(series: Array, tolls: Array, rate_hz: float, core: slice, period: float) -> Cycles | None:
    """Works on the change over a fifth of a cycle, in which rest is zero whatever the posture."""
    smooth, at = (
        gaussian_filter1d(series, period / 20, axis=0, mode="nearest"),
        np.arange(0, len(series), period / _STEPS),
    )
    rows = sampled(smooth, at + period / 10) - sampled(smooth, at - period / 10)
    in_core = np.flatnonzero((at >= core.start) & (at < core.stop))
    tolls, own = tolls[at.astype(int)], rows[in_core]
    power = np.square(own).sum(axis=1)
    if len(own) <= _STEPS or not power.any():
        return None
    # A seed is one period that is at least as vigorous as the movement usually is.
    starts = np.arange(len(own) - _STEPS)
    strength = np.convolve(power, np.ones(_STEPS), "valid")[starts]
    starts = starts[strength >= np.quantile(strength, 0.4)]
    seeds = starts[np.linspace(0, len(starts) - 1, _SEEDS + 2).astype(int)[1:-1]]
    shapes = [sampled(own, start + np.arange(_PHASES) * _STEPS / _PHASES) for start in seeds]
    shape = max(shapes, key=lambda each: explained(own, each, *follow_cycle(own, each, tolls[in_core])))
    for _ in range(_ROUNDS):
        phases, advances = follow_cycle(own, shape, tolls[in_core])
        shape = averaged(own[advances > 0], phases[advances > 0], shape)
    phases, advances = follow_cycle(rows, shape, tolls)
    cycles = advances[in_core].sum() / _PHASES
    if cycles < _LEAST_CYCLES or np.square(shape).sum(axis=1).mean() < _LEAST_SWING**2:
        return None
    # The mean of n cycles explains 1/n of anything.
    fit = (explained(own, shape, phases[in_core], advances[in_core]) - 1 / cycles) / (1 - 1 / cycles)
    steps = _without_poor_ends(np.flatnonzero(advances), _BREAK_S * rate_hz * _STEPS / period, rows, shape, phases)
    return Cycles(period / rate_hz, fit, at[steps] / rate_hz, advances[steps] / _PHASES, phases[steps])


def _without_poor_ends(steps: Array, apart: float, rows: Array, shape: Array, phases: Array) -> Array:
    """Other movement, a rest away, may be bent to fit the cycle in part."""
    pieces = np.split(steps, np.flatnonzero(np.diff(steps) > apart) + 1)
    fits = np.array([explained(rows[own], shape, phases[own], np.ones_like(own)) for own in pieces])
    good = np.flatnonzero(fits >= min(fits.max(), _LEAST_EDGE_FIT * fits[np.argmax([len(own) for own in pieces])]))
    return np.concatenate(pieces[good[0] : good[-1] + 1])
