"""The meta-learning paper's input features: one small image per window."""

from functools import cache
from math import ceil

import numpy as np
import scipy.fft

from kinetune_ml.arrays import Array
from kinetune_ml.layout import FrameSensor, Layout

DCT_COEFFICIENTS = 60
FRAME_SIDE = 16


def window_images(windows: Array, layout: Layout) -> Array:
    """Windows (n, time, channels) as images (n, height, width)."""
    seconds = min(max(1, round(layout.window_s)), windows.shape[1])
    if isinstance(layout.sensor, FrameSensor):
        frames = small_frames(windows, layout.sensor, seconds)
        # Frames are stacked along their longer side.
        if frames.shape[2] < frames.shape[3]:
            frames = frames.swapaxes(2, 3)
        return frames.reshape(len(frames), -1, frames.shape[3])
    return dct_magnitudes(windows, seconds)


def dct_magnitudes(windows: Array, slices: int) -> Array:
    """|orthonormal DCT-II| of each slice of each channel: (n, slices, channels x up to 60 coefficients).

    The sign of a coefficient depends on where in a movement the slice starts, so it is dropped.
    """
    count, length, channels = windows.shape
    step = length // slices
    parts = windows[:, : slices * step].reshape(count, slices, step, channels)
    return np.abs(parts.swapaxes(2, 3) @ _dct_basis(step)).reshape(count, slices, -1)


def small_frames(windows: Array, sensor: FrameSensor, steps: int) -> Array:
    """Frames averaged down to (n, steps, at most 16, at most 16), on a logarithmic scale."""
    frames = windows.reshape(*windows.shape[:2], *sensor.shape)
    for axis, most in ((1, steps), (2, FRAME_SIDE), (3, FRAME_SIDE)):
        size = frames.shape[axis]
        if size > most:
            edges = np.array([ceil(part * size / most) for part in range(most)])
            shares = np.diff(edges, append=size).astype(np.float32)
            frames = np.add.reduceat(frames, edges, axis=axis) / shares.reshape(-1, *[1] * (3 - axis))
    return np.sign(frames) * np.log1p(np.abs(frames))


@cache
def _dct_basis(length: int) -> Array:
    return scipy.fft.dct(np.eye(length, dtype=np.float32), norm="ortho")[:, :DCT_COEFFICIENTS].copy()
