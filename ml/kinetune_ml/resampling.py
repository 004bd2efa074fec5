"""Putting a signal on a sensor's even time grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import ceil

import numpy as np
from scipy.ndimage import convolve1d

from kinetune_ml.arrays import Array
from kinetune_ml.layout import FrameSensor, Sensor
from kinetune_ml.signals import Signal

# A source this little above the sensor's rate, such as a "100 Hz" unit at 103 Hz, needs no filter.
_SAME_RATE = 1.1


@dataclass(frozen=True, eq=False)
class Stretch:
    """Samples (time, channels) at the sensor's rate, with no gap among them."""

    start_s: float
    samples: Array


def longest_step_s(sensor: Sensor) -> float:
    """Two samples further apart than this have a gap between them."""
    return max(0.25, 3 / sensor.rate_hz)


def resample(signal: Signal, sensor: Sensor, shortest: int = 1) -> Iterator[Stretch]:
    """The gap-free stretches of a signal that have at least `shortest` samples at the sensor's rate."""
    if signal.timestamps is None and signal.rate_hz == sensor.rate_hz:
        if len(signal.samples) >= shortest:
            yield Stretch(0.0, signal.samples)
        return

    times = signal.times_s
    gaps = np.flatnonzero(np.diff(times) > longest_step_s(sensor)) + 1
    period_s = 1 / signal.rate_hz
    # Jitter may end a full window up to a sample early.
    slack_s = 0 if signal.timestamps is None else period_s
    for first, end in pairwise([0, *gaps.tolist(), len(times)]):
        start_s = float(times[first])
        count = int((times[end - 1] - start_s + period_s + slack_s) * sensor.rate_hz + 1e-6)
        if count >= shortest:
            samples = _onto_grid(signal, slice(first, end), sensor, count)
            yield Stretch(start_s, samples)


def _onto_grid(signal: Signal, rows: slice, sensor: Sensor, count: int) -> Array:
    """Interpolate at a whole multiple of the sensor's rate, then filter and thin, against aliasing."""
    factor = ceil(signal.rate_hz / sensor.rate_hz / _SAME_RATE)
    times = signal.times_s[rows]
    grid = times[0] + np.arange(count * factor) / (sensor.rate_hz * factor)
    fine = np.empty((len(grid), sensor.width), np.float32)
    for channel, values in enumerate(signal.samples[rows].T):
        fine[:, channel] = np.interp(grid, times, values)
    if factor == 1:
        return fine
    if isinstance(sensor, FrameSensor):
        # A sharper filter would ring, and make pressures and depths negative.
        return fine.reshape(count, factor, -1).mean(axis=1)
    return np.ascontiguousarray(convolve1d(fine, _low_pass(factor), axis=0, mode="nearest")[::factor])


@cache
def _low_pass(factor: int) -> Array:
    """A windowed sinc that passes up to 0.9 of the Nyquist frequency left after thinning by `factor`."""
    taps = np.arange(-10 * factor, 10 * factor + 1)
    kernel = np.sinc(0.9 * taps / factor) * np.hamming(len(taps))
    return kernel / kernel.sum()
