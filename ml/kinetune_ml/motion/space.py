"""The space in which `ridge` measures how far a window lies from a person's activities."""

import numpy as np

from kinetune_ml.arrays import Array

_SIZE = 20


def activity_space(centres: Array, covariance: Array) -> Array:
    """Fisher's directions for telling apart one person doing one activity, each scaled to the spread within those."""
    centres = (centres - centres.mean(axis=0)) / len(centres) ** 0.5
    whitened = centres @ covariance
    shares, mixes = np.linalg.eigh(whitened @ centres.T)
    kept = slice(-min(_SIZE, len(centres) - 1), None)
    directions = whitened.T @ mixes[:, kept] / np.sqrt(np.maximum(shares[kept], 1e-6))
    within = np.maximum(1 - shares[kept], 0.01) + 0.2 * np.square(directions).sum(axis=0)
    return (directions / np.sqrt(within)).astype(np.float32)
