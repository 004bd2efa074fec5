"""Windows reduced for a method to read: to a small image, or to a short series."""

from functools import cache
from math import ceil

import numpy as np
import scipy.fft

from kinetune_ml.arrays import Array
from kinetune_ml.signals.layout import FrameSensor, Layout

DCT_COEFFICIENTS = 60
FRAME_SIDE = 16
SERIES_STEPS = 128


def window_images(windows: Array, layout: Layout) -> Array:
    """Windows (n, time, channels) as images (n, height, width)."""
    seconds = min(max(1, round(layout.window_s)), windows.shape[1])
    if isinstance(layout.sensor, FrameSensor):
        frames = shrink_frames(windows, layout.sensor, seconds)
        # Frames are stacked along their longer side.
        if frames.shape[2] < frames.shape[3]:
            frames = frames.swapaxes(2, 3)
        return frames.reshape(len(frames), -1, frames.shape[3])
    return dct_magnitudes(windows, seconds)


def short_series(windows: Array, layout: Layout, frame_side: int = FRAME_SIDE) -> Array:
    """Windows (n, time, channels), averaged down to at most 128 steps; frames to 1 Hz, and made small."""
    if isinstance(layout.sensor, FrameSensor):
        frames = shrink_frames(windows, layout.sensor, max(1, round(layout.window_s)), frame_side)
        return frames.reshape(*frames.shape[:2], frames.shape[2] * frames.shape[3])
    return average_down(windows, 1, ceil(windows.shape[1] / ceil(windows.shape[1] / SERIES_STEPS)))


def average_down(array: Array, axis: int, most: int) -> Array:
    """The means of at most `most` runs along an axis, as equal in length as they can be."""
    size = array.shape[axis]
    if size <= most:
        return array
    if size % most == 0 and (array.ndim, axis) == (3, 1):
        # With so few channels, a matrix product is several times faster than a reduction.
        count, _, width = array.shape
        means = array.reshape(count * most, size // most * width) @ _run_means(size // most, width)
        return means.reshape(count, most, width)
    edges, lengths = _runs(size, most)
    return np.add.reduceat(array, edges, axis=axis) / lengths.reshape(-1, *[1] * (array.ndim - 1 - axis))


def dct_magnitudes(windows: Array, slices: int) -> Array:
    """|orthonormal DCT-II| of each slice of each channel: (n, slices, channels x up to 60 coefficients).

    The sign of a coefficient depends on where in a movement the slice starts, so it is dropped.
    """
    count, length, channels = windows.shape
    step = length // slices
    parts = windows[:, : slices * step].reshape(count, slices, step, channels)
    rows = np.ascontiguousarray(parts.swapaxes(2, 3)).reshape(count, slices * channels, step)
    return np.abs(rows @ _dct_basis(step)).reshape(count, slices, -1)


def shrink_frames(windows: Array, sensor: FrameSensor, steps: int, side: int = FRAME_SIDE) -> Array:
    """Frames averaged down to (n, steps, side, side) at most, on a logarithmic scale."""
    frames = windows.reshape(*windows.shape[:2], *sensor.shape)
    for axis, most in ((1, steps), (2, side), (3, side)):
        frames = average_down(frames, axis, most)
    return np.sign(frames) * np.log1p(np.abs(frames))


@cache
def _run_means(length: int, width: int) -> Array:
    return np.tile(np.eye(width, dtype=np.float32) / length, (length, 1))


@cache
def _runs(size: int, count: int) -> tuple[Array, Array]:
    edges = -(-np.arange(count) * size // count)
    return edges, np.diff(edges, append=size).astype(np.float32)


@cache
def _dct_basis(length: int) -> Array:
    return scipy.fft.dct(np.eye(length, dtype=np.float32), norm="ortho")[:, :DCT_COEFFICIENTS].copy()
