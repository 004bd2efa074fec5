"""The orientation in which a person wears each device, relative to the population's.

People strap a sensor on upside down, sideways, or on the other limb. Each activity has a mean gravity `m` and a
root covariance of movement `S`. The rotation `R`, mirrored or not, that best maps a person's onto the population's
maximises `sum(m R . m' / var(m') + <R' S R, S'> / var(S'))`. It is searched for on a grid.
"""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np
from scipy.spatial.transform import Rotation

from kinetune_ml.arrays import Array
from kinetune_ml.named_arrays import NamedArrays, StoredAs
from kinetune_ml.signals.layout import MotionSensor

#: The log prior of a rotation is this times its trace, which favours small rotations.
_TRACE_WEIGHT = 1.0
#: The log prior of a mirrored rotation is lower by this, since the other limb is the rarer case.
_MIRROR_COST = 6.0
#: The log likelihood that a rotation must gain for each activity, before it is preferred to none.
_MIN_GAIN = 1.5
#: In g^2, added to the variance between people of mean gravity, so that a few who agree cannot dominate.
_MIN_MEAN_VARIANCE = 0.02
#: The same for the root covariance of movement.
_MIN_SPREAD_VARIANCE = 0.01
#: Rounds of aligning everyone to the population, and pooling again.
_ROUNDS = 4
#: That can end in a local optimum, so it is also started from each of this many single people.
_SINGLE_STARTS = 3
#: Random rotations in the grid. So many lie about 10 degrees apart.
_GRID_SIZE = 3000


@dataclass(frozen=True, eq=False)
class Moments:
    """One person's posture and movement, for A accelerometers and C activities."""

    #: Mean gravity: (A, C, 3).
    means: Array
    #: The root covariance of movement: (A, C, 3, 3).
    spreads: Array
    #: Whether the person did each activity: (C,).
    done: Array

    @classmethod
    def of(cls, windows: Array, labels: Array, activities: int, sensor: MotionSensor) -> "Moments":
        """Measure labelled windows. Those with a negative label are ignored."""
        columns = [group.columns for group in sensor.groups if not group.is_gyroscope]
        means = np.zeros((len(columns), activities, 3))
        covariances = np.zeros((len(columns), activities, 3, 3))
        for label in np.unique(labels[labels >= 0]):
            own = windows[labels == label]
            centres = own.mean(axis=1, keepdims=True)
            moving = (own - centres).reshape(-1, sensor.width)
            covariance = moving.T @ moving / len(moving)
            for at, axes in enumerate(columns):
                means[at, label] = centres.mean(axis=(0, 1))[axes]
                covariances[at, label] = covariance[axes, axes]
        values, vectors = np.linalg.eigh(covariances)
        spreads = vectors * np.sqrt(np.abs(values))[..., None, :] @ vectors.mT
        return cls(means, spreads, np.isin(np.arange(activities), labels))

    def rotated(self, rotations: Array) -> "Moments":
        """Return the moments after each accelerometer's own rotation (A, 3, 3)."""
        return Moments(self.means @ rotations, rotations.mT[:, None] @ self.spreads @ rotations[:, None], self.done)


@dataclass(eq=False)
class UsualOrientation(NamedArrays):
    """The population's average `Moments` once everyone is aligned, each divided by its variance between people."""

    means: Annotated[Array, StoredAs("usual_means")]
    spreads: Annotated[Array, StoredAs("usual_spreads")]

    @property
    def activity_count(self) -> int:
        return self.means.shape[1]


def fit_usual_orientation(people: list[Moments]) -> UsualOrientation:
    """Alternate between aligning each person to the population and pooling them, and return the best fit."""

    def refine(start: list[Moments]) -> tuple[float, UsualOrientation]:
        log_likelihood, usual = _pool(start)
        for _ in range(_ROUNDS):
            log_likelihood, usual = _pool([own.rotated(_best_rotations(own, usual)) for own in people])
        return log_likelihood, usual

    starts = [people, *([own] for own in people[:_SINGLE_STARTS])]
    _, best = max(map(refine, starts), key=lambda result: result[0])
    return best


def rotation_to_usual(own: Moments, usual: UsualOrientation, sensor: MotionSensor) -> Array:
    """Return the matrix (channels, channels) for `windows @ rotation`. A gyroscope follows its accelerometer."""
    placements = [group.placement for group in sensor.groups if not group.is_gyroscope]
    by_placement = dict(zip(placements, _best_rotations(own, usual), strict=True))
    rotation = np.zeros((sensor.width, sensor.width), np.float32)
    for group in sensor.groups:
        matrix = by_placement.get(group.placement, np.eye(3))
        # In a mirror, an angular velocity changes sign once more than an acceleration does.
        rotation[group.columns, group.columns] = matrix * np.linalg.det(matrix) if group.is_gyroscope else matrix
    return rotation


def _pool(people: list[Moments]) -> tuple[float, UsualOrientation]:
    """Return how well people agree, as a log likelihood, and their pooled orientation."""
    done = np.array([own.done for own in people])
    shares = done / np.maximum(done.sum(axis=0), 1)
    means_fit, means = _pool_values(np.array([own.means for own in people]), shares, _MIN_MEAN_VARIANCE)
    spreads_fit, spreads = _pool_values(np.array([own.spreads for own in people]), shares, _MIN_SPREAD_VARIANCE)
    return means_fit + spreads_fit, UsualOrientation(means, spreads)


def _pool_values(values: Array, shares: Array, min_variance: float) -> tuple[float, Array]:
    """Return the log likelihood of values (people, A, C, ...), and their mean over people divided by its variance."""
    flat = values.reshape(*values.shape[:3], np.prod(values.shape[3:]))
    mean = np.einsum("pc,pack->ack", shares, flat)
    variance = np.einsum("pc,pack->ac", shares, (flat - mean) ** 2) / 2 + min_variance
    return -np.log(variance).sum(), (mean / variance[..., None]).reshape(values.shape[1:])


def _best_rotations(own: Moments, usual: UsualOrientation) -> Array:
    """Return one rotation for each accelerometer: (A, 3, 3). It is the identity unless another is clearly better."""
    grid, log_prior = _grid()
    linear = np.einsum("aci,acj->aij", own.means, usual.means).reshape(-1, 9)
    quadratic = np.einsum("acik,acjl->aijkl", own.spreads, usual.spreads).reshape(-1, 9, 9)
    gains = linear @ grid.T + np.vecdot(grid @ quadratic, grid) + log_prior
    gains[:, 0] += _MIN_GAIN * own.done.sum()
    return grid[gains.argmax(axis=1)].reshape(-1, 3, 3)


@cache
def _grid() -> tuple[Array, Array]:
    """Return the candidates (n, 9) and their log priors: the identity, random rotations, then all of those mirrored."""
    quaternions = np.random.default_rng(0).normal(size=(_GRID_SIZE, 4))
    rotations = np.concatenate([np.eye(3)[None], Rotation.from_quat(quaternions).as_matrix()])
    grid = np.concatenate([rotations, -rotations])
    log_prior = _TRACE_WEIGHT * np.trace(grid, axis1=1, axis2=2) - _MIRROR_COST * (np.linalg.det(grid) < 0)
    return grid.reshape(-1, 9), log_prior
