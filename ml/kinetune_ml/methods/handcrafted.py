"""The template paper's baseline: statistical, spectral and autoregressive features, PCA and a linear SVM."""

from functools import cached_property

import numpy as np
from pydantic import Field
from scipy.fft import rfft
from scipy.special import entr

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.reductions import short_series
from kinetune_ml.methods.chosen_activities import ChosenActivities
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.methods.linear_svm import LinearSvm, fit_linear_svm
from kinetune_ml.signals.layout import Frozen, Layout, MotionSensor

#: The spectrum is summed into this many bands of equal width.
_BANDS = 8
#: The order of the autoregressive model.
_AR_ORDER = 4
#: Keeps logs and quotients finite for a still sensor.
_TINY = 1e-6
#: Turns SVM margins into logits. Calibration refines this with a temperature.
_LOGIT_SCALE = 3


class HandcraftedOptions(Frozen):
    penalty: float = Field(default=0.1, gt=0, le=1000, description="The SVM's C.")


class Handcrafted(Model[HandcraftedOptions]):
    name = "features"
    options_type = HandcraftedOptions
    fixed_head = True
    personalises = False
    needs_support = False

    @cached_property
    def _svm(self) -> LinearSvm:
        return LinearSvm.from_weights(self.weights)

    @classmethod
    def _train(cls, training: Training[HandcraftedOptions]) -> Weights:
        population = training.population
        rows = [
            (extract_features(own.values, population.layout), own.labels(population.activities)) for own in population
        ]
        features, labels = map(np.concatenate, zip(*rows, strict=True))
        weights = fit_linear_svm(features, labels, training.options.penalty).to_weights()
        training.report(1, 1, lambda: weights)
        return weights

    def _personalise(self, support: Support) -> Weights:
        return ChosenActivities(self.positions(support.activities)).to_weights()

    def _score(self, personal: Weights, windows: Array) -> Array:
        margins = self._svm.margins(extract_features(windows, self.layout))
        return _LOGIT_SCALE * margins[:, ChosenActivities.from_weights(personal).positions]


def extract_features(windows: Array, layout: Layout) -> Array:
    """Return the features (n, features) of each channel and its rate of change, and of motion's magnitudes."""
    series = short_series(windows, layout, frame_side=8).astype(np.float64).swapaxes(1, 2)
    parts = [series, np.diff(series, prepend=series[..., :1])]
    correlations = []
    if isinstance(layout.sensor, MotionSensor):
        triples = [part.reshape(len(part), -1, 3, part.shape[2]) for part in parts]
        parts += [np.linalg.norm(triple, axis=2) for triple in triples]
        standard = _standardise(np.concatenate(triples, axis=1))
        correlations = [(standard * np.roll(standard, 1, axis=2)).mean(axis=3)]
    signals = np.concatenate(parts, axis=1)
    groups = [_statistical(signals), _spectral(signals), _autoregressive(signals), *correlations]
    return np.concatenate([group.reshape(len(series), -1) for group in groups], axis=1, dtype=np.float32)


def _standardise(signals: Array) -> Array:
    return (signals - signals.mean(axis=-1, keepdims=True)) / (signals.std(axis=-1, keepdims=True) + _TINY)


def _statistical(signals: Array) -> Array:
    """Return moments and order statistics of signals (n, signals, time): (n, signals, 10)."""
    ordered, last = np.sort(signals), signals.shape[2] - 1
    low, lower, median, upper, high = (ordered[..., round(share * last)] for share in (0, 0.25, 0.5, 0.75, 1))
    standard = _standardise(signals)
    squared = standard**2
    skewness, kurtosis = (squared * standard).mean(2), (squared**2).mean(2)
    energy = (signals**2).mean(2)
    deviation = np.abs(signals - median[..., None]).mean(2)
    moments = [signals.mean(2), signals.std(2), skewness, kurtosis, energy]
    return np.stack([*moments, low, median, high, upper - lower, deviation], axis=2)


def _spectral(signals: Array) -> Array:
    """Return the log energy of each band, and the spectrum's centroid, peak and entropy."""
    power = np.abs(rfft(signals - signals.mean(2, keepdims=True))) ** 2
    bins = power.shape[2]
    bands = np.add.reduceat(power, np.unique(np.arange(_BANDS) * bins // _BANDS), axis=2)
    shares = power / (power.sum(2, keepdims=True) + _TINY)
    summary = np.stack([shares @ np.arange(bins), shares.argmax(2), entr(shares).sum(2)], axis=2)
    return np.concatenate([np.log(bands + _TINY), summary], axis=2)


def _autoregressive(signals: Array) -> Array:
    """Return autocorrelations, and the Yule-Walker coefficients that they give."""
    standard, length = _standardise(signals), signals.shape[2]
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
