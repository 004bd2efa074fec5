"""Which way round a person wears each device, compared with everyone else.

People strap a sensor on upside down, sideways, or on the other limb. Each activity has a mean gravity `m` and a
root covariance of movement `S`. The turn `R`, mirrored or not, that best brings a person's onto the population's
maximises `sum(m R . m' / var(m') + <R' S R, S'> / var(S'))`. It is searched for on a grid.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.signals.layout import MotionSensor

#: In log likelihood: the pull towards no turn, the cost of a mirror, and the gain per activity that a turn must show.
_PULL, _MIRROR, _LEAST_GAIN = 1.0, 6.0, 1.5
_LEAST_MEAN_VARIANCE, _LEAST_SPREAD_VARIANCE = 0.02, 0.01
_ROUNDS, _STARTS = 4, 3


@dataclass(frozen=True, eq=False)
class Moments:
    """By accelerometer and activity: `means` (A, C, 3), `spreads` (A, C, 3, 3), and whether it was `done` (C,)."""

    means: Array
    spreads: Array
    done: Array

    @classmethod
    def of(cls, windows: Array, labels: Array, activities: int, sensor: MotionSensor) -> "Moments":
        """Windows whose label is negative are passed over."""
        columns = [group.columns for group in sensor.groups if not group.is_gyroscope]
        means, covariances = np.zeros((len(columns), activities, 3)), np.zeros((len(columns), activities, 3, 3))
        for label in np.unique(labels[labels >= 0]):
            own = windows[labels == label]
            centres = own.mean(axis=1, keepdims=True)
            moving = (own - centres).reshape(-1, sensor.width)
            covariance = moving.T @ moving / len(moving)
            for at, axes in enumerate(columns):
                means[at, label], covariances[at, label] = centres.mean(axis=(0, 1))[axes], covariance[axes, axes]
        values, vectors = np.linalg.eigh(covariances)
        spreads = vectors * np.sqrt(np.abs(values))[..., None, :] @ vectors.mT
        return cls(means, spreads, np.isin(np.arange(activities), labels))

    def turned(self, turns: Array) -> "Moments":
        return Moments(self.means @ turns, turns.mT[:, None] @ self.spreads @ turns[:, None], self.done)


def fit_usual_orientation(people: list[Moments]) -> Weights:
    """The population's moments over their variances, once everyone is turned to agree."""

    def settled(start: list[Moments]) -> tuple[float, Weights]:
        fit, usual = _pooled(start)
        for _ in range(_ROUNDS):
            fit, usual = _pooled([own.turned(_best_turns(own, usual)) for own in people])
        return fit, usual

    starts = [people, *([own] for own in people[:_STARTS])]
    return max(map(settled, starts), key=lambda result: result[0])[1]


def rotation_to_usual(own: Moments, usual: Weights, sensor: MotionSensor) -> Array:
    """The matrix (channels, channels) for `windows @ turn`. A gyroscope follows the accelerometer beside it."""
    placements = [group.placement for group in sensor.groups if not group.is_gyroscope]
    by_placement = dict(zip(placements, _best_turns(own, usual), strict=True))
    turn = np.zeros((sensor.width, sensor.width), np.float32)
    for group in sensor.groups:
        matrix = by_placement.get(group.placement, np.eye(3))
        # In a mirror, a rate of turn changes sign once more than an acceleration does.
        turn[group.columns, group.columns] = matrix * np.linalg.det(matrix) if group.is_gyroscope else matrix
    return turn


def _pooled(people: list[Moments]) -> tuple[float, Weights]:
    done = np.array([own.done for own in people])
    shares = done / np.maximum(done.sum(axis=0), 1)
    fit, usual = 0.0, {}
    for name, least in (("means", _LEAST_MEAN_VARIANCE), ("spreads", _LEAST_SPREAD_VARIANCE)):
        values = np.array([getattr(own, name) for own in people])
        flat = values.reshape(*values.shape[:3], np.prod(values.shape[3:]))
        centre = np.einsum("pc,pack->ack", shares, flat)
        variance = np.einsum("pc,pack->ac", shares, (flat - centre) ** 2) / 2 + least
        fit -= np.log(variance).sum()
        usual[f"usual_{name}"] = (centre / variance[..., None]).reshape(values.shape[1:])
    return fit, usual


def _best_turns(own: Moments, usual: Weights) -> Array:
    """One turn (3, 3) for each accelerometer. Small or doubtful differences are left alone."""
    grid, prior = _grid()
    linear = np.einsum("aci,acj->aij", own.means, usual["usual_means"]).reshape(-1, 9)
    quadratic = np.einsum("acik,acjl->aijkl", own.spreads, usual["usual_spreads"]).reshape(-1, 9, 9)
    gains = linear @ grid.T + np.vecdot(grid @ quadratic, grid) + prior
    gains[:, 0] += _LEAST_GAIN * own.done.sum()
    return grid[gains.argmax(axis=1)].reshape(-1, 3, 3)


@cache
def _grid() -> tuple[Array, Array]:
    """No turn, then 3,000 that lie about 10 degrees apart, then all of these mirrored; and the log prior of each."""
    turns = np.concatenate(
        [np.eye(3)[None], Rotation.from_quat(np.random.default_rng(0).normal(size=(3000, 4))).as_matrix()]
    )
    both = np.concatenate([turns, -turns])
    return both.reshape(-1, 9), _PULL * np.trace(both, axis1=1, axis2=2) - _MIRROR * (np.linalg.det(both) < 0)
