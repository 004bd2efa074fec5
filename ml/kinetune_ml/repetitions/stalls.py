"""Filling in the short stalls of a radio link or a busy phone, so that a set can be followed across them."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions import kernel
from kinetune_ml.signals.layout import Sensor
from kinetune_ml.signals.resampling import LONGEST_STALL_S, gaps_in, longest_step_s
from kinetune_ml.signals.signal import Signal

#: A patch is looked for up to this far away, which is a slow repetition.
_REACH_S = 8
#: It is matched on this much signal on each side of the stall.
_CONTEXT_S = 0.8
#: The search steps by about this much.
_STEP_S = 0.04


def longest_bridged_step_s(sensor: Sensor) -> float:
    """Return the step across the longest stall: the stall itself, and the samples' spacing on either side."""
    return LONGEST_STALL_S + min(longest_step_s(sensor), 2 / min(sensor.rate_hz, 10))


def bridge_stalls(signal: Signal, sensor: Sensor) -> tuple[Signal, Array]:
    """Return the signal with straight lines across its short stalls, and the (start, end) of each of those."""
    if signal.timestamps is None:
        return signal, np.empty((0, 2))
    times, samples = signal.timestamps, signal.samples
    after = gaps_in(times, sensor)
    after = after[times[after] - times[after - 1] <= longest_bridged_step_s(sensor)]
    stalls = np.column_stack([times[after - 1], times[after]])
    if not len(stalls):
        return signal, stalls
    steps = np.ceil((stalls[:, 1] - stalls[:, 0]) * sensor.rate_hz).astype(int)
    shares = np.concatenate([np.arange(1, count) / count for count in steps])
    rows = np.repeat(after, steps - 1)
    new_times = times[rows - 1] + shares * (times[rows] - times[rows - 1])
    new_samples = samples[rows - 1] + shares[:, None] * (samples[rows] - samples[rows - 1])
    bridged = Signal(np.insert(samples, rows, new_samples, axis=0), signal.rate_hz, np.insert(times, rows, new_times))
    return bridged, stalls


def is_stalled(stalls: Array, times_s: Array) -> Array:
    """Return whether each time is within a stall, which is when an odd number of stalls' edges precede it."""
    return np.searchsorted(stalls.ravel(), times_s) % 2 == 1


def patch_stalls(samples: Array, is_measured: Array, rate_hz: float) -> Array:
    """Replace each stall with the nearby stretch whose surroundings are most like its own: a repetition away."""
    reach, context, step = (max(1, round(seconds * rate_hz)) for seconds in (_REACH_S, _CONTEXT_S, _STEP_S))
    samples = np.ascontiguousarray(samples, np.float32)
    patched, missing_before = samples.copy(), np.append(0, np.cumsum(~is_measured))
    for first, end in np.flatnonzero(np.diff(is_measured, prepend=True, append=True)).reshape(-1, 2).tolist():
        if first == 0 or end == len(samples):
            continue
        before = np.arange(first - 1, max(first - 1 - context, -1), -step)
        after = np.arange(end, min(end + context, len(samples)), step)
        lags = np.arange(max(-reach, -before[-1]), min(reach, len(samples) - after[-1]), step)
        is_whole = missing_before[end + lags] == missing_before[first + lags]
        lag = kernel.closest_lag(samples, np.concatenate([before, after]), lags[is_whole])
        # The patch is tilted to meet the signal at both its ends.
        offset_before, offset_after = samples[first - 1] - samples[first - 1 + lag], samples[end] - samples[end + lag]
        shares = np.arange(1, end - first + 1)[:, None] / (end - first + 1)
        patched[first:end] = samples[first + lag : end + lag] + offset_before + shares * (offset_after - offset_before)
    return patched
