"""The discriminant space in which `ridge` measures how far a window lies from a person's activities."""

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.signals.population import averaging_matrix

#: Few enough that a covariance can be estimated from one activity's support and its copies.
_MAX_DIRECTIONS = 20
#: Added to each activity's variance in every direction, in units of the population's within-class variance.
_MIN_VARIANCE = 3


def discriminant_directions(class_means: Array, inverse_gram: Array) -> Array:
    """Return Fisher's directions (features, directions), each scaled to unit within-class variance.

    A class is one person doing one activity. `inverse_gram` is the regularised inverse covariance of all features.
    """
    centred = (class_means - class_means.mean(axis=0)) / len(class_means) ** 0.5
    whitened = centred @ inverse_gram
    # Each eigenvalue is the share of its direction's variance that lies between the classes.
    between, vectors = np.linalg.eigh(whitened @ centred.T)
    kept = slice(-min(_MAX_DIRECTIONS, len(centred) - 1), None)
    directions = whitened.T @ vectors[:, kept] / np.sqrt(np.maximum(between[kept], 1e-6))
    within = np.maximum(1 - between[kept], 0.01) + 0.2 * np.square(directions).sum(axis=0)
    return (directions / np.sqrt(within)).astype(np.float32)


def precisions(offsets: Array, labels: Array, weights: Array) -> Array:
    """Return each activity's inverse covariance (activities, size, size), from its rows' `offsets` from its mean.

    The rows include rotated copies, so a window that differs from the support only by a rotation is still near.
    """
    shares = averaging_matrix(labels) * weights
    shares /= shares.sum(axis=1, keepdims=True)
    covariances = (shares[:, None] * offsets.T) @ offsets
    return np.linalg.inv(covariances + _MIN_VARIANCE * np.eye(offsets.shape[1])).astype(np.float32)
