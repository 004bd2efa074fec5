"""The template paper's baseline: statistical, spectral and autoregressive features, PCA and a linear SVM."""

import numpy as np
from pydantic import Field
from scipy.fft import rfft
from scipy.special import entr

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.reductions import short_series
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.methods.linear_svm import fit_linear_svm, svm_margins
from kinetune_ml.signals.layout import Frozen, Layout, MotionSensor

_BANDS = 8
_AR_ORDER = 4
_TINY = 1e-6
_SHARPNESS = 3


class HandcraftedOptions(Frozen):
    penalty: float = Field(default=0.1, gt=0, le=1000, description="The SVM's C.")


class Handcrafted(Model[HandcraftedOptions]):
    name = "features"
    options_type = HandcraftedOptions
    fixed_head = True
    needs_support = False

    @classmethod
    def _train(cls, training: Training[HandcraftedOptions]) -> Weights:
        population = training.population
        rows = [(describe(own.values, population.layout), own.labels(population.activities)) for own in population]
        features, labels = map(np.concatenate, zip(*rows, strict=True))
        weights = fit_linear_svm(features, labels, training.options.penalty)
        training.report(1, 1, lambda: weights)
        return weights

    def _personalise(self, support: Support) -> Weights:
        return {"own": self.positions(support.activities)}

    def _score(self, personal: Weights, windows: Array) -> Array:
        return _SHARPNESS * svm_margins(self.weights, describe(windows, self.layout))[:, personal["own"]]


def describe(windows: Array, layout: Layout) -> Array:
    """Features (n, many) of each channel and its rate of change; for motion, of each group's magnitudes too."""
    series = short_series(windows, layout, frame_side=8).astype(np.float64).swapaxes(1, 2)
    parts = [series, np.diff(series, prepend=series[..., :1])]
    correlations = []
    if isinstance(layout.sensor, MotionSensor):
        triples = [part.reshape(len(part), -1, 3, part.shape[2]) for part in parts]
        parts += [np.linalg.norm(triple, axis=2) for triple in triples]
        standard = _standard(np.concatenate(triples, axis=1))
        correlations = [(standard * np.roll(standard, 1, axis=2)).mean(axis=3)]
    signals = np.concatenate(parts, axis=1)
    groups = [_statistical(signals), _spectral(signals), _autoregressive(signals), *correlations]
    return np.concatenate([group.reshape(len(series), -1) for group in groups], axis=1, dtype=np.float32)


def _standard(signals: Array) -> Array:
    return (signals - signals.mean(axis=-1, keepdims=True)) / (signals.std(axis=-1, keepdims=True) + _TINY)


def _statistical(signals: Array) -> Array:
    ordered = np.sort(signals)
    low, lower, median, upper, high = (ordered[..., round(q * (signals.shape[2] - 1))] for q in (0, 0.25, 0.5, 0.75, 1))
    standard = _standard(signals)
    squared = standard**2
    moments = signals.mean(2), signals.std(2), (squared * standard).mean(2), (squared**2).mean(2), (signals**2).mean(2)
    return np.stack([*moments, low, median, high, upper - lower, np.abs(signals - median[..., None]).mean(2)], axis=2)


def _spectral(signals: Array) -> Array:
    """The log energy of each band, and the spectrum's centre, peak and entropy."""
    power = np.abs(rfft(signals - signals.mean(2, keepdims=True))) ** 2
    bins = power.shape[2]
    bands = np.add.reduceat(power, np.unique(np.arange(_BANDS) * bins // _BANDS), axis=2)
    shares = power / (power.sum(2, keepdims=True) + _TINY)
    summary = np.stack([shares @ np.arange(bins), shares.argmax(2), entr(shares).sum(2)], axis=2)
    return np.concatenate([np.log(bands + _TINY), summary], axis=2)


def _autoregressive(signals: Array) -> Array:
    """Autocorrelations, and the Yule-Walker coefficients that they give."""
    standard, length = _standard(signals), signals.shape[2]
    lags = np.stack(
        [
            np.vecdot(standard[..., lag:], standard[..., : max(0, length - lag)]) / length
            for lag in range(_AR_ORDER + 1)
        ],
        axis=2,
    )
    steps = np.arange(_AR_ORDER)
    toeplitz = lags[..., np.abs(steps[:, None] - steps)] + 1e-3 * np.eye(_AR_ORDER)
    return np.concatenate([lags[..., 1:], np.linalg.solve(toeplitz, lags[..., 1:, None])[..., 0]], axis=2)
