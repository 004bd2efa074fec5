"""A stretch of signal, downsampled for finding repetitions, and where in it the person moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinetune_ml.arrays import Array
from kinetune_ml.features.reductions import shrink_frames
from kinetune_ml.repetitions.stalls import bridge_stalls, is_stalled, patch_stalls
from kinetune_ml.signals.layout import FrameSensor, Sensor
from kinetune_ml.signals.resampling import resample
from kinetune_ml.signals.signal import Signal

#: The series is averaged down to about this rate, which is enough for the quickest repetition.
_RATE_HZ = 25
#: A gyroscope's rad/s are this many times the g that the same movement gives.
_GYROSCOPE_SCALE = 3
#: Above this, magnitudes grow only logarithmically, so that an impact cannot outweigh a movement.
_KNEE_G = 1.3
#: The scale of that logarithm.
_SOFTNESS_G = 0.5
#: Frames are averaged down to this many pixels a side, since each pixel is a channel to match.
_FRAME_SIDE = 6
#: Anything shorter holds neither a set nor a hold.
_MIN_DURATION_S = 1.5
#: A spread under this over a second, in g, is rest.
REST_SPREAD_G = 0.025
#: Sizes are in g. This much is added before a log is taken, since less is the sensor's noise.
NOISE_G = 0.003


@dataclass(frozen=True, eq=False)
class Movement:
    """One stretch of signal with no gap but short stalls, which are filled in.

    `samples` are at the sensor's rate. `series` (time, channels) is slower, at `rate_hz`, and on the scale of g. It
    holds the sensor's axes, and then the magnitude of each accelerometer, which is rotation-invariant. A frame
    is made small, and scaled to length 1, as gravity is. The methods' times count from `start_s`.
    """

    sensor: Sensor
    start_s: float
    samples: Array
    series: Array
    rate_hz: float
    #: Whether each row of the series was measured, rather than filled in.
    is_measured: Array

    @property
    def duration_s(self) -> float:
        return len(self.series) / self.rate_hz

    @property
    def axes(self) -> int:
        """How many of the series' channels come before its magnitudes."""
        return self.series.shape[1] if isinstance(self.sensor, FrameSensor) else self.sensor.width

    def rows(self, start_s: float, end_s: float) -> slice:
        """Return the series' rows between two times."""
        return slice(max(0, round(start_s * self.rate_hz)), min(len(self.series), round(end_s * self.rate_hz)))

    @cached_property
    def totals(self) -> Array:
        """The series' running totals, as the kernels take them."""
        return running_totals(self.series)

    @cached_property
    def spread(self) -> Array:
        """The standard deviation over the second around each row, once the sensor's own noise is smoothed away."""
        size = max(3, round(self.rate_hz))
        smooth = uniform_filter1d(self.series[:, : self.axes], max(1, size // 5), axis=0)
        means = uniform_filter1d(smooth, size, axis=0)
        squares = uniform_filter1d(np.einsum("tc,tc->t", smooth, smooth), size)
        return np.sqrt(np.maximum(squares - np.einsum("tc,tc->t", means, means), 0))

    def windows(self, start_s: float, end_s: float, length: int, max_count: int) -> Array:
        """Return up to `max_count` windows of `length` samples, spread over a span. A short span is repeated."""
        rate_hz = self.sensor.rate_hz
        samples = self.samples[max(0, int(start_s * rate_hz)) : int(end_s * rate_hz) + 1]
        if len(samples) < length:
            return np.resize(samples, (1, length, samples.shape[1]))
        spare = len(samples) - length
        count = min(max_count, 1 + 2 * spare // length)
        starts = [spare * (2 * number + 1) // (2 * count) for number in range(count)]
        return np.array([samples[first : first + length] for first in starts])

    def spans(self, mask: Array, max_break_s: float) -> list[tuple[float, float]]:
        """Return (start_s, end_s) of each run of true rows, ignoring breaks of up to `max_break_s`."""
        at = np.flatnonzero(mask)
        breaks = np.flatnonzero(np.diff(at) > 1 + max_break_s * self.rate_hz)
        starts, lasts = np.append(at[:1], at[breaks + 1]), np.append(at[breaks], at[-1:])
        return list(zip((starts / self.rate_hz).tolist(), ((lasts + 1) / self.rate_hz).tolist(), strict=True))


def running_totals(values: Array) -> Array:
    """Return cumulative sums that start with a row of zeros, so that any span's sum is one subtraction."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=totals[1:])
    return totals


def movements_in(signal: Signal, sensor: Sensor) -> Iterator[Movement]:
    """Yield a movement for each stretch between the signal's gaps. A short stall is not a gap.

    Their times count from the signal's first sample.
    """
    bridged, stalls = bridge_stalls(signal, sensor)
    for stretch in resample(bridged, sensor, shortest=max(3, round(_MIN_DURATION_S * sensor.rate_hz))):
        samples = stretch.samples
        is_measured = ~is_stalled(stalls, stretch.start_s + np.arange(len(samples)) / sensor.rate_hz)
        if not is_measured.all():
            samples = patch_stalls(samples, is_measured, sensor.rate_hz)
        factor = max(1, int(sensor.rate_hz / _RATE_HZ))
        series = _downsample(samples, sensor, factor)
        yield Movement(
            sensor, stretch.start_s, samples, series, sensor.rate_hz / factor, is_measured[::factor][: len(series)]
        )


def _downsample(samples: Array, sensor: Sensor, factor: int) -> Array:
    """Return a `Movement.series`, with one row for each `factor` samples."""
    if isinstance(sensor, FrameSensor):
        frames = shrink_frames(samples[None], sensor, len(samples), _FRAME_SIDE).reshape(len(samples), -1)
        return _block_means(frames / (np.linalg.norm(frames, axis=1, keepdims=True) + 1e-9), factor)
    axes, magnitudes = _block_means(samples, factor), []
    for group in sensor.groups:
        own = axes[:, group.columns]
        if group.is_gyroscope:
            own /= _GYROSCOPE_SCALE
        magnitude = np.sqrt(np.einsum("tc,tc->t", own, own))
        if (is_large := magnitude > _KNEE_G).any():
            softened = _KNEE_G + _SOFTNESS_G * np.log1p((magnitude[is_large] - _KNEE_G) / _SOFTNESS_G)
            own[is_large] *= (softened / magnitude[is_large])[:, None]
            magnitude[is_large] = softened
        if not group.is_gyroscope:
            magnitudes.append(magnitude)
    return np.column_stack([axes, *magnitudes])


def _block_means(rows: Array, factor: int) -> Array:
    end = len(rows) // factor * factor
    total = rows[:end:factor].astype(float)
    for first in range(1, factor):
        total += rows[first:end:factor]
    return total / factor
