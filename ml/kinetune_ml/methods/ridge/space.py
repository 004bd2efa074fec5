"""The space in which `ridge` measures how far a window lies from a person's activities."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.signals.population import averaging_matrix

_SIZE = 20
#: The variance that each place has in every direction, beside what its own rows show.
_LEAST_VARIANCE = 3


def activity_space(centres: Array, covariance: Array) -> Array:
    """Fisher's directions for telling apart one person doing one activity, each scaled to the spread within those."""
    centres = (centres - centres.mean(axis=0)) / len(centres) ** 0.5
    whitened = centres @ covariance
    shares, mixes = np.linalg.eigh(whitened @ centres.T)
    kept = slice(-min(_SIZE, len(centres) - 1), None)
    directions = whitened.T @ mixes[:, kept] / np.sqrt(np.maximum(shares[kept], 1e-6))
    within = np.maximum(1 - shares[kept], 0.01) + 0.2 * np.square(directions).sum(axis=0)
    return (directions / np.sqrt(within)).astype(np.float32)


def precisions(offsets: Array, labels: Array, weights: Array) -> Array:
    """Each activity's inverse covariance (activities, size, size), from its rows' `offsets` from its place.

    The rows include turned copies, so a window that lies off a place only as a turn would put it is still near.
    """
    shares = averaging_matrix(labels) * weights
    shares /= shares.sum(axis=1, keepdims=True)
    covariances = (shares[:, None] * offsets.T) @ offsets
    return np.linalg.inv(covariances + _LEAST_VARIANCE * np.eye(offsets.shape[1])).astype(np.float32)
