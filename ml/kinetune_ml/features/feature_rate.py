"""Windows at the one rate at which motion is described."""

from functools import cache

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features import kernel
from kinetune_ml.signals.layout import Layout

#: Features hear nothing that a device at 25 Hz would miss, so that the rate it records at changes no label.
RATE_HZ, _CUTOFF_HZ, _FILTER_S = 25, 8.5, 0.28


def at_feature_rate(windows: Array, layout: Layout) -> Array:
    return kernel.filtered(np.ascontiguousarray(windows, np.float32), *_low_pass(layout.window_s, windows.shape[1]))


@cache
def _low_pass(window_s: float, steps: int) -> tuple[Array, Array]:
    """For each step at the feature rate, the first step that a windowed sinc reads, and its taps."""
    count, step_s = min(steps, round(window_s * RATE_HZ)), window_s / steps
    centres, width = (np.arange(count) + 0.5) * steps / count - 0.5, min(steps, round(2 * _FILTER_S / step_s) + 1)
    firsts = np.clip(np.rint(centres - (width - 1) / 2), 0, steps - width).astype(np.intp)
    lags_s = (firsts[:, None] + np.arange(width) - centres[:, None]) * step_s
    taps = np.sinc(min(2 * _CUTOFF_HZ, 1 / step_s) * lags_s)
    taps *= np.cos(np.pi / 2 * np.minimum(np.abs(lags_s) / _FILTER_S, 1)) ** 2
    return firsts, (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
