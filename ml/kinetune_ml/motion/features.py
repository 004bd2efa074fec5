"""About 1,800 features of a motion window."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features import averaged_down
from kinetune_ml.layout import Layout, MotionSensor
from kinetune_ml.motion import kernel

#: Features hear nothing that a device at 25 Hz would miss, so that the rate it records at changes no label.
RATE_HZ, _CUTOFF_HZ, _FILTER_S = 25, 8.5, 0.28
_TAPS = np.array(list(combinations(range(9), 3)))
#: How many kernels run on projections, on projections across gravity, and on the invariant series.
_KERNELS = (300, 150, 250)
_OUTLINE_LAGS_S = np.array([0.04, 0.12, 0.28, 0.72])
_DILATIONS, _LEVELS = 10, 256
_POSTURE_WEIGHT = 4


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


@dataclass(frozen=True, eq=False)
class Extractor:
    """The random draws behind the features, and `biases` at random quantiles of each kernel's output."""

    gravity_of: Array
    directions: Array
    kernels: Array
    biases: Array
    level_directions: Array
    levels: Array

    @classmethod
    def fitted(cls, windows: Array, sensor: MotionSensor, rng: np.random.Generator) -> "Extractor":
        """`windows` is a sample of a few hundred, at the feature rate."""
        groups = sensor.groups
        gravity_of, directions = _gravity_of(sensor), _DIRECTIONS

        edges = np.cumsum([0, kernel.DIRECTIONS, kernel.ACROSS, kernel.INVARIANT])
        series = rng.integers(np.repeat(edges[:-1], _KERNELS), np.repeat(edges[1:], _KERNELS))
        series += kernel.SERIES * rng.integers(len(groups), size=len(series))
        dilations = np.geomspace(1, max(1, (windows.shape[1] - 1) // 8), _DILATIONS + 1).round().astype(int)[1:]
        dilations[0] = 1
        taps = _TAPS[rng.integers(len(_TAPS), size=len(series))]
        kernels = np.column_stack([series, np.resize(dilations, len(series)), taps]).astype(np.intp)

        outputs = kernel.outputs(windows, gravity_of, directions, kernels).reshape(len(kernels), -1)
        biases = _quantiles(outputs, rng.uniform([0.02, 0.5], [0.5, 0.98], (len(kernels), 2)))
        order = np.lexsort((kernels[:, 1], kernels[:, 0]))
        level_directions = _unit_vectors(_LEVELS, sensor.width, rng)
        projected = level_directions @ averaged_down(windows, 1, 4).reshape(-1, sensor.width).T
        levels = _quantiles(projected, rng.uniform(0.02, 0.98, (_LEVELS, 1)))[:, 0]
        # Off the quantile by a hair, or rounding would decide on which side a still sensor's constant output falls.
        return cls(
            gravity_of, directions, kernels[order], biases[order] + 1e-3, level_directions.T.copy(), levels + 1e-3
        )

    @classmethod
    def stored_in(cls, weights: Weights) -> "Extractor":
        return cls(*[weights[name] for name in cls.__dataclass_fields__])

    def __call__(self, windows: Array) -> Array:
        """Features (n, many) of windows at the feature rate."""
        return kernel.features(windows, *vars(self).values())


def outline(windows: Array, layout: Layout) -> Array:
    """A coarse description (n, about 160 a group) that needs no fitting: means, and the logs of spreads and changes."""
    windows = at_feature_rate(windows, layout)
    gravity_of, lags, scales = _outline_plan(layout, windows.shape[1])
    rows = kernel.outline(windows, gravity_of, _DIRECTIONS, lags)
    return (rows * scales).reshape(len(rows), -1)


@cache
def _outline_plan(layout: Layout, steps: int) -> tuple[Array, Array, Array]:
    """The scales give each kind of series the same say, and make distances alike for any number of groups."""
    assert isinstance(layout.sensor, MotionSensor)
    lags = np.ceil(_OUTLINE_LAGS_S * steps / layout.window_s - 1e-6).astype(np.intp)
    kinds, groups = [kernel.DIRECTIONS, kernel.ACROSS, kernel.INVARIANT], len(layout.sensor.groups)
    scales = np.tile(np.repeat(kinds, kinds) * (2 + len(lags)) * groups, groups)[:, None] ** -0.5
    scales = scales * [_POSTURE_WEIGHT, *[1] * (1 + len(lags))]
    return _gravity_of(layout.sensor), lags, scales.astype(np.float32)


def _gravity_of(sensor: MotionSensor) -> Array:
    """For each group, the number of the accelerometer at its placement, or -1."""
    accelerometer_at = {each.placement: at for at, each in enumerate(sensor.groups) if not each.is_gyroscope}
    return np.array([accelerometer_at.get(each.placement, -1) for each in sensor.groups], np.intp)


def _spiral(count: int) -> Array:
    """Directions spread evenly over a hemisphere."""
    heights, angles = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights]).astype(np.float32)


_DIRECTIONS = np.concatenate([_spiral(kernel.DIRECTIONS), _spiral(kernel.ACROSS)])


def _unit_vectors(count: int, size: int, rng: np.random.Generator) -> Array:
    vectors = rng.normal(size=(count, size))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def _quantiles(rows: Array, shares: Array) -> Array:
    return np.take_along_axis(np.sort(rows), (shares * rows.shape[1]).astype(int), axis=1)
