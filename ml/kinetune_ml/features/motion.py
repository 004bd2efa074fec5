"""About 1,800 features of a motion window: MiniRocket's kernels, and statistics of posture and movement."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features import kernel
from kinetune_ml.features.projections import DIRECTIONS, gravity_groups
from kinetune_ml.features.reductions import average_down
from kinetune_ml.named_arrays import NamedArrays
from kinetune_ml.signals.layout import MotionSensor

#: MiniRocket's 84 kernels, each as the three of its nine taps that have the weight 2.
_TAPS = np.array(list(combinations(range(9), 3)))
#: How many kernels run on projections, on projections across gravity, and on the rotation-invariant series.
_KERNEL_COUNTS = (300, 150, 250)
#: How many dilations the kernels share, from 1 up to the widest that fits a window.
_DILATION_COUNT = 10
#: How many random directions the posture features use.
_LEVEL_COUNT = 256
#: Thresholds sit this far off their quantile, or rounding would decide on which side a still sensor's output falls.
_THRESHOLD_OFFSET = 1e-3


@dataclass(eq=False)
class Extractor(NamedArrays):
    """The random draws and the fitted thresholds that define the features."""

    #: For each 3-axis group, the group that measures its gravity, or -1.
    gravity_of: Array
    #: The directions (n, 3) that each group is projected on.
    directions: Array
    #: One row for each kernel: its series, its dilation, and its three taps.
    kernels: Array
    #: Two thresholds for each kernel, at random quantiles of its output.
    biases: Array
    #: Random directions (channels, n) for the posture features, and a threshold along each.
    level_directions: Array
    levels: Array

    @classmethod
    def fit(cls, windows: Array, sensor: MotionSensor, rng: np.random.Generator) -> "Extractor":
        """Draw the kernels, and fit their thresholds on a few hundred windows at the feature rate."""
        gravity_of = gravity_groups(sensor)
        kernels = _draw_kernels(windows.shape[1], len(sensor.groups), rng)
        outputs = kernel.outputs(windows, gravity_of, DIRECTIONS, kernels).reshape(len(kernels), -1)
        biases = _quantiles(outputs, rng.uniform([0.02, 0.5], [0.5, 0.98], (len(kernels), 2)))

        level_directions = _unit_vectors(_LEVEL_COUNT, sensor.width, rng)
        projected = level_directions @ average_down(windows, 1, 4).reshape(-1, sensor.width).T
        levels = _quantiles(projected, rng.uniform(0.02, 0.98, (_LEVEL_COUNT, 1)))[:, 0]

        # Neighbouring kernels with the same series and dilation share part of their work.
        order = np.lexsort((kernels[:, 1], kernels[:, 0]))
        return cls(
            gravity_of=gravity_of,
            directions=DIRECTIONS,
            kernels=kernels[order],
            biases=biases[order] + _THRESHOLD_OFFSET,
            level_directions=level_directions.T.copy(),
            levels=levels + _THRESHOLD_OFFSET,
        )

    def __call__(self, windows: Array) -> Array:
        """Return the features (n, features) of windows at the feature rate."""
        return kernel.features(
            windows, self.gravity_of, self.directions, self.kernels, self.biases, self.level_directions, self.levels
        )


def _draw_kernels(steps: int, groups: int, rng: np.random.Generator) -> Array:
    """Return random rows of (series, dilation, three taps), for windows of `steps` samples."""
    edges = np.cumsum([0, kernel.DIRECTIONS, kernel.ACROSS, kernel.INVARIANT])
    series = rng.integers(np.repeat(edges[:-1], _KERNEL_COUNTS), np.repeat(edges[1:], _KERNEL_COUNTS))
    series += kernel.SERIES * rng.integers(groups, size=len(series))
    max_dilation = max(1, (steps - 1) // 8)
    dilations = np.geomspace(1, max_dilation, _DILATION_COUNT + 1).round().astype(int)[1:]
    dilations[0] = 1
    taps = _TAPS[rng.integers(len(_TAPS), size=len(series))]
    return np.column_stack([series, np.resize(dilations, len(series)), taps]).astype(np.intp)


def _unit_vectors(count: int, size: int, rng: np.random.Generator) -> Array:
    vectors = rng.normal(size=(count, size))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def _quantiles(rows: Array, shares: Array) -> Array:
    """Return each row's values at that row's own quantiles, `shares`."""
    return np.take_along_axis(np.sort(rows), (shares * rows.shape[1]).astype(int), axis=1)
