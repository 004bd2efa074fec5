"""The novelty score: how unlike a person's support a window is. Above a calibrated threshold, the window is unknown.

Windows are reduced to coarse features (posture, and the amount of movement at several time scales). These are in fixed
units, so no population is needed. With `d` the squared distance to the activity that the method chose,

    novelty = mean(log d to its centre, log d to its nearest window) - 0.3 log (its own spread)

The score is much higher if the window fits the support far better with the sensor upside down, or is motionless when
the chosen activity never was. A method may give a novelty score of its own; this one is then added at a lower weight.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.features.reductions import short_series
from kinetune_ml.named_arrays import NamedArrays, StoredAs
from kinetune_ml.signals.layout import Layout, MotionSensor
from kinetune_ml.signals.population import averaging_matrix

#: The share of an activity's own log spread that is taken off the score, so that a varied activity tolerates more.
_SPREAD_WEIGHT = 0.3
#: Added to the score, to put each kind of sensor on the scale that the default threshold suits.
_OFFSETS = {"motion": 1.8, "frames": 1.2}
#: The weight of the coarse features' score when the method gives a score of its own.
_WEIGHT_BESIDE_METHOD = 0.3
#: Half a turn about each axis, and the mirror image that the other sign convention for gravity gives.
_FLIPS = np.array([[-1, -1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, -1]], np.float32)
#: In g^2. A window is motionless if its variance is under this, and under a tenth of the activity's lowest.
_MAX_REST_VARIANCE = 0.01**2


@dataclass(eq=False, repr=False)
class NoveltyMemory(NamedArrays):
    """What a personal model keeps of its support set, to score the novelty of later windows."""

    #: Coarse features: of each activity's centre, then of each support window, then of flipped typical windows.
    references: Annotated[Array, StoredAs("landmarks")]
    #: The activity of each support window.
    support_labels: Array
    #: For each activity, how much is taken off the score for its own spread.
    allowance: Array
    #: For each activity, the variance under which a window counts as motionless.
    rest_variance: Annotated[Array, StoredAs("motionless")]

    @classmethod
    def fit(cls, windows: Array, labels: Array, layout: Layout) -> "NoveltyMemory":
        """Summarise support windows (n, time, channels) with their labels (n,)."""
        import kinetune_ml.methods.novelty.kernel as kernel  # Loads numba.

        points = _coarse_features(windows, layout)
        averaging = averaging_matrix(labels)
        is_member, centres = averaging > 0, averaging @ points
        squared_distances = np.square(points - centres[labels]).sum(axis=1)

        references = [centres, points]
        is_motion = isinstance(layout.sensor, MotionSensor)
        if is_motion:
            most_typical = np.where(is_member, squared_distances, np.inf).argmin(axis=1)
            references.append(_coarse_features(_flip(windows[most_typical]), layout))

        variances = kernel.variance(np.ascontiguousarray(windows, np.float32))
        lowest_variances = np.where(is_member, variances, np.inf).min(axis=1)
        return cls(
            references=np.concatenate(references, dtype=np.float32),
            support_labels=labels.astype(np.intp),
            allowance=_SPREAD_WEIGHT * np.log(averaging @ squared_distances + kernel.DISTANCE_FLOOR),
            rest_variance=np.minimum(lowest_variances / 10, _MAX_REST_VARIANCE if is_motion else 0),
        )

    def score(self, windows: Array, chosen: Array, method_novelty: Array | None, layout: Layout) -> tuple[Array, Array]:
        """Return each window's novelty score for the activity `chosen` for it, and whether it looks upside down."""
        return self._score_points(windows, _coarse_features(windows, layout), chosen, method_novelty, layout)

    def score_each_activity(self, windows: Array, method_novelty: Array | None, layout: Layout) -> Array:
        """Return each window's novelty score for every activity: (windows, activities)."""
        points = _coarse_features(windows, layout)
        columns = []
        for activity in range(len(self.allowance)):
            chosen = np.full(len(windows), activity)
            scores, _ = self._score_points(windows, points, chosen, method_novelty, layout)
            columns.append(scores)
        return np.column_stack(columns)

    def _score_points(
        self, windows: Array, points: Array, chosen: Array, method_novelty: Array | None, layout: Layout
    ) -> tuple[Array, Array]:
        import kinetune_ml.methods.novelty.kernel as kernel  # Loads numba.

        return kernel.novelty_scores(
            np.ascontiguousarray(windows, np.float32),
            points,
            chosen,
            self.references,
            self.support_labels,
            self.allowance,
            self.rest_variance,
            _OFFSETS[layout.sensor.kind],
            1.0 if method_novelty is None else _WEIGHT_BESIDE_METHOD,
            np.zeros(len(windows)) if method_novelty is None else method_novelty,
        )


def _flip(windows: Array) -> Array:
    """Return a copy of the windows under each of `_FLIPS`: (4n, time, channels)."""
    _, steps, channels = windows.shape
    signs = np.tile(_FLIPS, channels // 3)
    flipped = windows @ (signs[:, None, None] * np.eye(channels, dtype=np.float32))
    return flipped.reshape(-1, steps, channels)


def _coarse_features(windows: Array, layout: Layout) -> Array:
    if isinstance(layout.sensor, MotionSensor):
        import kinetune_ml.features.coarse as coarse  # Loads numba.

        return coarse.coarse_features(windows, layout)
    frames = short_series(windows, layout, frame_side=8)
    mean, spread = frames.mean(axis=1), frames.std(axis=1)
    # A frame's units are the device's own, so both are taken relative to the window's size.
    size = np.linalg.norm(mean, axis=1, keepdims=True).astype(np.float32) + 1e-6
    return 8 * np.hstack([mean, spread], dtype=np.float32) / size
