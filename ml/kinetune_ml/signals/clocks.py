"""Mending the timestamps that real devices write. Times here are whole microseconds, held as floats."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError


def mended(rows: Array, times_us: Array) -> tuple[Array, Array]:
    """The rows, each once and in the order they were measured, and times for them that always increase."""
    if (np.diff(times_us) > 0).all():
        return rows, times_us
    rows, times_us = _in_order(*_without_repeats(rows, times_us))
    return rows, _spread(times_us)


def period_us(times_us: Array) -> float:
    """The usual step. The median is biased by a coarse clock, such as milliseconds at 103 Hz; the mean is not."""
    steps = np.diff(times_us)
    usual = np.partition(steps, len(steps) // 2)[len(steps) // 2]
    # Samples that come in bursts have a tiny median step, and their pauses are part of the rate.
    return float(steps[steps <= max(3 * usual, 250_000 if usual < 2_000 else 0)].mean())


def _without_repeats(rows: Array, times_us: Array) -> tuple[Array, Array]:
    """Rows written twice go. Under a coarse clock, equal rows at one time are a sensor at rest, and stay."""
    order = np.argsort(times_us, kind="stable")
    tied = np.flatnonzero(np.diff(times_us[order]) == 0)
    repeats = order[tied + 1][(rows[order[tied]] == rows[order[tied + 1]]).all(axis=1)]
    is_coarse = len(tied) > 0.75 * len(rows)
    if is_coarse or 2 * len(repeats) < len(tied):
        return rows, times_us
    return np.delete(rows, repeats, axis=0), np.delete(times_us, repeats)


def _in_order(rows: Array, times_us: Array) -> tuple[Array, Array]:
    """Rows that came late go back to the hole they left. Any other long step back is a clock that was set back,
    and counts as one period, so that no sample is lost."""
    steps = np.diff(times_us)
    if not (backward := int((steps < 0).sum())):
        return rows, times_us
    usual = np.median(np.abs(steps[steps != 0])).round()
    carried_on = times_us[0] + np.concatenate([[0], np.where(steps < -2 * usual, usual, steps).cumsum()])
    order = np.argsort(times_us, kind="stable")
    fills_holes = np.ptp(times_us) <= np.ptp(carried_on) + usual and (np.diff(order) != 1).sum() <= 3 * backward
    if not fills_holes:
        times_us, order = carried_on, np.argsort(carried_on, kind="stable")
    return rows[order], times_us[order]


def _spread(times_us: Array) -> Array:
    """Rows that share a time, as in a radio packet or under a clock of whole seconds, fill the time to the next."""
    ticks, firsts, counts = np.unique(times_us, return_index=True, return_counts=True)
    if len(ticks) == len(times_us):
        return times_us
    if len(ticks) < 3:
        raise InputError("bad_times", "The timestamps hardly change. Give each sample its own time, or give rate_hz.")
    steps = np.diff(ticks) / counts[:-1]
    # The first tick may have begun before the recording did.
    usual = np.median(steps[1:])
    steps = np.append(np.where(steps > 1.5 * usual, usual, steps), usual)
    if np.median(counts) > 1 and ticks[1] - ticks[0] < 1.5 * np.median(np.diff(ticks)):
        ticks[0] = ticks[1] - counts[0] * steps[0]
    within = np.arange(len(times_us)) - np.repeat(firsts, counts)
    return (np.repeat(ticks, counts) + within * np.repeat(steps, counts)).round()
