"""About 1,800 features of a motion window."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features import kernel
from kinetune_ml.features.projections import DIRECTIONS, gravity_groups
from kinetune_ml.features.reductions import average_down
from kinetune_ml.signals.layout import MotionSensor

_TAPS = np.array(list(combinations(range(9), 3)))
#: How many kernels run on projections, on projections across gravity, and on the invariant series.
_KERNELS = (300, 150, 250)
_DILATIONS, _LEVELS = 10, 256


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
        gravity_of, directions = gravity_groups(sensor), DIRECTIONS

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
        projected = level_directions @ average_down(windows, 1, 4).reshape(-1, sensor.width).T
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


def _unit_vectors(count: int, size: int, rng: np.random.Generator) -> Array:
    vectors = rng.normal(size=(count, size))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def _quantiles(rows: Array, shares: Array) -> Array:
    return np.take_along_axis(np.sort(rows), (shares * rows.shape[1]).astype(int), axis=1)
