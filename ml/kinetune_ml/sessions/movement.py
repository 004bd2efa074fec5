"""A gap-free stretch of signal as a slow, narrow series, and where in it the person moves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinetune_ml.arrays import Array
from kinetune_ml.layout import FrameSensor, Layout
from kinetune_ml.reductions import small_frames
from kinetune_ml.resampling import Stretch

_RATE_HZ = 25
#: A gyroscope's rad/s are this many times the g that the same movement gives.
_GYROSCOPE_SCALE = 3
_FRAME_COMPONENTS = 6
#: A spread under this over a second, in g, is rest.
REST = 0.025


@dataclass(frozen=True, eq=False)
class Movement:
    """`series` (time, channels) is on the scale of g, and begins with the stretch."""

    series: Array
    rate_hz: float

    @classmethod
    def of(cls, stretch: Stretch, layout: Layout) -> "Movement":
        sensor, samples = layout.sensor, stretch.samples
        if isinstance(sensor, FrameSensor):
            frames = small_frames(samples[None], sensor, len(samples), 8).reshape(len(samples), -1).astype(float)
            frames = (frames - frames.mean(axis=0)) / (np.linalg.norm(frames.mean(axis=0)) + 1e-9)
            return cls(frames @ np.linalg.eigh(frames.T @ frames)[1][:, -_FRAME_COMPONENTS:], sensor.rate_hz)
        every = max(1, int(sensor.rate_hz / _RATE_HZ))
        series = uniform_filter1d(samples, every, axis=0)[::every].astype(float)
        for group in sensor.groups:
            series[:, group.columns] /= _GYROSCOPE_SCALE if group.is_gyroscope else 1
        return cls(series, sensor.rate_hz / every)

    def rows(self, start_s: float, end_s: float) -> slice:
        return slice(max(0, round(start_s * self.rate_hz)), min(len(self.series), round(end_s * self.rate_hz)))

    @cached_property
    def spread(self) -> Array:
        """Over the second around each row, once the sensor's own noise is smoothed away."""
        size = max(3, round(self.rate_hz))
        smooth = uniform_filter1d(self.series, max(1, size // 5), axis=0)
        means, squares = (uniform_filter1d(each, size, axis=0) for each in (smooth, np.square(smooth)))
        return np.sqrt(np.maximum(squares - np.square(means), 0).sum(axis=1))

    def spells(self, is_so: Array, bridge_s: float) -> list[tuple[float, float]]:
        """The times between which something is so, passing over short breaks."""
        at = np.flatnonzero(is_so)
        breaks = np.flatnonzero(np.diff(at) > 1 + bridge_s * self.rate_hz)
        firsts, lasts = np.append(at[:1], at[breaks + 1]), np.append(at[breaks], at[-1:])
        return list(zip((firsts / self.rate_hz).tolist(), ((lasts + 1) / self.rate_hz).tolist(), strict=True))
