"""Repairing the timestamps that real devices write. Times here are whole microseconds, held as floats."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError

#: A median step under this means that the samples came in bursts, as radio packets bring them.
_BURST_STEP_US = 2_000
#: The pauses between bursts are part of the rate, up to this long.
_MAX_BURST_PAUSE_US = 250_000
#: A clock is coarser than the sampling rate if more than this share of the rows have the time of the row before.
_COARSE_CLOCK_SHARE = 0.75


def repair_times(rows: Array, times_us: Array) -> tuple[Array, Array]:
    """Return the rows, each once and in the order they were measured, with strictly increasing times."""
    if (np.diff(times_us) > 0).all():
        return rows, times_us
    rows, times_us = _drop_duplicates(rows, times_us)
    rows, times_us = _put_in_order(rows, times_us)
    return rows, _spread_ties(times_us)


def period_us(times_us: Array) -> float:
    """Return the mean step between samples, leaving out gaps.

    The median would be biased by a coarse clock, such as one of milliseconds at 103 Hz.
    """
    steps = np.diff(times_us)
    median = np.partition(steps, len(steps) // 2)[len(steps) // 2]
    max_step = max(3 * median, _MAX_BURST_PAUSE_US if median < _BURST_STEP_US else 0)
    return float(steps[steps <= max_step].mean())


def _drop_duplicates(rows: Array, times_us: Array) -> tuple[Array, Array]:
    """Drop rows that were written twice. Under a coarse clock, equal rows at one time are a sensor at rest."""
    order = np.argsort(times_us, kind="stable")
    tied = np.flatnonzero(np.diff(times_us[order]) == 0)
    is_equal = (rows[order[tied]] == rows[order[tied + 1]]).all(axis=1)
    duplicates = order[tied + 1][is_equal]
    is_coarse = len(tied) > _COARSE_CLOCK_SHARE * len(rows)
    if is_coarse or 2 * len(duplicates) < len(tied):
        return rows, times_us
    return np.delete(rows, duplicates, axis=0), np.delete(times_us, duplicates)


def _put_in_order(rows: Array, times_us: Array) -> tuple[Array, Array]:
    """Sort the rows by time, telling late rows from a clock that was set back.

    Rows that came late go back to the hole that they left. Any other long step back is a change of the clock, and
    counts as one period, so that no sample is lost.
    """
    steps = np.diff(times_us)
    backward_steps = int((steps < 0).sum())
    if not backward_steps:
        return rows, times_us
    usual = np.median(np.abs(steps[steps != 0])).round()
    forward_steps = np.where(steps < -2 * usual, usual, steps)
    never_set_back = times_us[0] + np.concatenate([[0], forward_steps.cumsum()])

    order = np.argsort(times_us, kind="stable")
    is_no_longer = np.ptp(times_us) <= np.ptp(never_set_back) + usual
    moves_whole_blocks = (np.diff(order) != 1).sum() <= 3 * backward_steps
    if not (is_no_longer and moves_whole_blocks):
        times_us, order = never_set_back, np.argsort(never_set_back, kind="stable")
    return rows[order], times_us[order]


def _spread_ties(times_us: Array) -> Array:
    """Spread rows that share a time over the interval to the next, as for a radio packet or a clock of seconds."""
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
    place_in_tick = np.arange(len(times_us)) - np.repeat(firsts, counts)
    return (np.repeat(ticks, counts) + place_in_tick * np.repeat(steps, counts)).round()
