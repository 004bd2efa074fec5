"""Resampling windows to the one rate at which motion features are computed."""

from functools import cache

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features import kernel
from kinetune_ml.signals.layout import Layout

#: Features use nothing that a device at this rate would miss, so that a device's own rate changes no label.
RATE_HZ = 25
#: The low-pass filter's cutoff, safely under that rate's Nyquist frequency.
_CUTOFF_HZ = 8.5
#: The filter reaches this far to each side, which is seven samples at that rate.
_FILTER_S = 0.28


def at_feature_rate(windows: Array, layout: Layout) -> Array:
    """Low-pass filter windows (n, time, channels), and resample them to at most `RATE_HZ`."""
    starts, taps = _low_pass(layout.window_s, windows.shape[1])
    return kernel.apply_filter(np.ascontiguousarray(windows, np.float32), starts, taps)


@cache
def _low_pass(window_s: float, steps: int) -> tuple[Array, Array]:
    """Return a windowed sinc for each output step: the first input step that it reads, and its taps."""
    count = min(steps, round(window_s * RATE_HZ))
    step_s = window_s / steps
    centres = (np.arange(count) + 0.5) * steps / count - 0.5
    width = min(steps, round(2 * _FILTER_S / step_s) + 1)
    starts = np.clip(np.rint(centres - (width - 1) / 2), 0, steps - width).astype(np.intp)
    lags_s = (starts[:, None] + np.arange(width) - centres[:, None]) * step_s
    taps = np.sinc(min(2 * _CUTOFF_HZ, 1 / step_s) * lags_s)
    taps *= np.cos(np.pi / 2 * np.minimum(np.abs(lags_s) / _FILTER_S, 1)) ** 2
    return starts, (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
