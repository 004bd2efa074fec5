"""Reducing windows to what a method reads: a small image, or a short series."""

from functools import cache
from math import ceil

import numpy as np
import scipy.fft

from kinetune_ml.arrays import Array
from kinetune_ml.signals.layout import FrameSensor, Layout

#: Kept of each second of each channel, as in the meta-learning paper.
DCT_COEFFICIENTS = 60
#: Frames are averaged down to at most this many pixels a side.
FRAME_SIDE = 16
#: The template paper's length of a series. The cost of DTW grows with it.
SERIES_STEPS = 128


def window_images(windows: Array, layout: Layout) -> Array:
    """Convert windows (n, time, channels) to images (n, height, width)."""
    seconds = min(max(1, round(layout.window_s)), windows.shape[1])
    if isinstance(layout.sensor, FrameSensor):
        frames = shrink_frames(windows, layout.sensor, seconds)
        # Frames are stacked along their longer side.
        if frames.shape[2] < frames.shape[3]:
            frames = frames.swapaxes(2, 3)
        return frames.reshape(len(frames), -1, frames.shape[3])
    return dct_magnitudes(windows, seconds)


def short_series(windows: Array, layout: Layout, frame_side: int = FRAME_SIDE) -> Array:
    """Average windows (n, time, channels) down to at most 128 steps. Frames are shrunk, and averaged to 1 Hz."""
    if isinstance(layout.sensor, FrameSensor):
        frames = shrink_frames(windows, layout.sensor, max(1, round(layout.window_s)), frame_side)
        return frames.reshape(*frames.shape[:2], frames.shape[2] * frames.shape[3])
    samples_per_step = ceil(windows.shape[1] / SERIES_STEPS)
    return average_down(windows, 1, ceil(windows.shape[1] / samples_per_step))


def average_down(array: Array, axis: int, max_size: int) -> Array:
    """Shorten an axis to at most `max_size`, by averaging runs that are as equal in length as they can be."""
    size = array.shape[axis]
    if size <= max_size:
        return array
    if size % max_size == 0 and (array.ndim, axis) == (3, 1):
        # With so few channels, a matrix product is several times faster than a reduction.
        count, _, width = array.shape
        means = array.reshape(count * max_size, size // max_size * width) @ _run_averaging_matrix(
            size // max_size, width
        )
        return means.reshape(count, max_size, width)
    edges, lengths = _run_edges(size, max_size)
    return np.add.reduceat(array, edges, axis=axis) / lengths.reshape(-1, *[1] * (array.ndim - 1 - axis))


def dct_magnitudes(windows: Array, slices: int) -> Array:
    """Return |orthonormal DCT-II| of each slice of each channel: (n, slices, channels x up to 60 coefficients).

    The sign of a coefficient depends on where in a movement the slice starts, so it is dropped.
    """
    count, length, channels = windows.shape
    step = length // slices
    parts = windows[:, : slices * step].reshape(count, slices, step, channels)
    rows = np.ascontiguousarray(parts.swapaxes(2, 3)).reshape(count, slices * channels, step)
    return np.abs(rows @ _dct_basis(step)).reshape(count, slices, -1)


def shrink_frames(windows: Array, sensor: FrameSensor, steps: int, side: int = FRAME_SIDE) -> Array:
    """Average frames down to at most (n, steps, side, side), and put them on a logarithmic scale."""
    frames = windows.reshape(*windows.shape[:2], *sensor.shape)
    for axis, max_size in ((1, steps), (2, side), (3, side)):
        frames = average_down(frames, axis, max_size)
    return np.sign(frames) * np.log1p(np.abs(frames))


@cache
def _run_averaging_matrix(length: int, width: int) -> Array:
    return np.tile(np.eye(width, dtype=np.float32) / length, (length, 1))


@cache
def _run_edges(size: int, count: int) -> tuple[Array, Array]:
    """Return the starts and lengths of `count` runs that together fill `size`."""
    edges = -(-np.arange(count) * size // count)
    return edges, np.diff(edges, append=size).astype(np.float32)


@cache
def _dct_basis(length: int) -> Array:
    return scipy.fft.dct(np.eye(length, dtype=np.float32), norm="ortho")[:, :DCT_COEFFICIENTS].copy()
