"""Resampling a signal onto a sensor's even time grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import ceil

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import convolve1d, uniform_filter1d

from kinetune_ml.arrays import Array
from kinetune_ml.signals.layout import FrameSensor, Sensor
from kinetune_ml.signals.signal import Signal

#: A source within this ratio of the sensor's rate, such as a "100 Hz" unit at 103 Hz, needs no anti-aliasing filter.
_SAME_RATE_RATIO = 1.1
#: Above this rate, interpolation is linear. Below it, that would dull fast movement, so a cubic spline is used.
_LINEAR_ABOVE_HZ = 75
#: Sets are followed across a stall, a short loss of samples, of up to this long.
LONGEST_STALL_S = 1.0
#: Samples came in bursts if most steps are under this share of the mean step.
_BURST_SHARE = 0.5
#: Their times are then smoothed over this long, which is several radio packets.
_BURST_SMOOTHING_S = 0.6


@dataclass(frozen=True, eq=False)
class Stretch:
    """Samples (time, channels) at the sensor's rate, with no gap among them."""

    start_s: float
    samples: Array


def longest_step_s(sensor: Sensor) -> float:
    """Return the longest time between two samples that is not a gap."""
    return max(0.25, 3 / sensor.rate_hz)


def resample(signal: Signal, sensor: Sensor, shortest: int = 1) -> Iterator[Stretch]:
    """Yield a signal's gap-free stretches at the sensor's rate, if they have at least `shortest` samples."""
    if signal.timestamps is None and signal.rate_hz == sensor.rate_hz:
        if len(signal.samples) >= shortest:
            yield Stretch(0.0, signal.samples)
        return

    times = signal.times_s
    for first, end in pairwise([0, *gaps_in(times, sensor).tolist(), len(times)]):
        count = grid_size(times[end - 1] - times[first], signal.rate_hz, signal.timestamps is None, sensor)
        if count >= shortest:
            yield Stretch(float(times[first]), _onto_grid(signal, slice(first, end), sensor, count))


def gaps_in(times_s: Array, sensor: Sensor) -> Array:
    """Return the indices of the rows that follow a gap."""
    return np.flatnonzero(np.diff(times_s) > longest_step_s(sensor) + 1e-7) + 1


def grid_size(span_s: float, rate_hz: float, is_even: bool, sensor: Sensor) -> int:
    """Return how many samples a stretch gives at the sensor's rate.

    With timestamps, one more sample's time is allowed, since jitter may end a full window that much early.
    """
    return int((span_s + (1 if is_even else 2) / rate_hz) * sensor.rate_hz + 1e-3)


def _onto_grid(signal: Signal, rows: slice, sensor: Sensor, count: int) -> Array:
    """Interpolate at a whole multiple of the sensor's rate, and then low-pass filter and decimate."""
    factor = ceil(signal.rate_hz / sensor.rate_hz / _SAME_RATE_RATIO)
    times = _smooth_bursts(signal.times_s[rows])
    grid = times[0] + np.arange(count * factor) / (sensor.rate_hz * factor)
    fine = np.empty((len(grid), sensor.width), np.float32)
    if isinstance(sensor, FrameSensor) or signal.rate_hz > _LINEAR_ABOVE_HZ or len(times) < 4:
        for channel, values in enumerate(signal.samples[rows].T):
            fine[:, channel] = np.interp(grid, times, values)
    else:
        # Two samples that nearly share a time would make the curve swing.
        is_apart = np.diff(times, prepend=-np.inf) > 0.3 / signal.rate_hz
        times, samples = times[is_apart], signal.samples[rows][is_apart]
        spline = make_interp_spline(times, samples, min(3, len(times) - 1), check_finite=False)
        fine[:] = spline(np.minimum(grid, times[-1]))
    if factor == 1:
        return fine
    if isinstance(sensor, FrameSensor):
        # A sharper filter would ring, and make pressures and depths negative.
        return fine.reshape(count, factor, -1).mean(axis=1)
    return np.ascontiguousarray(convolve1d(fine, _low_pass(factor), axis=0, mode="nearest")[::factor])


def _smooth_bursts(times: Array) -> Array:
    """Space out samples that were timed on arrival, several at once. The first and last times stay as they are."""
    if len(times) < 4:
        return times
    mean_step = (times[-1] - times[0]) / (len(times) - 1)
    if 2 * np.count_nonzero(np.diff(times) < _BURST_SHARE * mean_step) <= len(times):
        return times
    even = np.linspace(times[0], times[-1], len(times))
    size = min(len(times), max(1, round(_BURST_SMOOTHING_S / mean_step)))
    smooth = even + uniform_filter1d(times - even, size, mode="nearest")
    return times[0] + (smooth - smooth[0]) * ((times[-1] - times[0]) / (smooth[-1] - smooth[0]))


@cache
def _low_pass(factor: int) -> Array:
    """Return a windowed sinc that passes up to 0.9 of the Nyquist frequency left after decimating by `factor`."""
    taps = np.arange(-10 * factor, 10 * factor + 1)
    kernel = np.sinc(0.9 * taps / factor) * np.hamming(len(taps))
    return kernel / kernel.sum()
