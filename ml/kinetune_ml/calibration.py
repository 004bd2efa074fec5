"""Fitting a model's temperature and its threshold for "unknown", on people that it was not trained on."""

from dataclasses import dataclass, field

import numpy as np

from kinetune_ml.arrays import Array

#: The most known windows that may be called unknown: as the sensor was enrolled, and turned by 30 degrees.
_REJECTED, _REJECTED_REWORN = 0.035, 0.1
#: A very steady population must not make the threshold too tight for a patient who improves, nor one with idle
#: stretches in its labelled recordings make it so loose that rest is called exercise.
_THRESHOLDS = (2.6, 7.0)
_TEMPERATURES = np.geomspace(0.05, 50, 61)


@dataclass(frozen=True)
class Calibration:
    """Logits are divided by `temperature`. A window stranger than `threshold` is unknown."""

    temperature: float = 1.0
    threshold: float = 3.2
    people: int = 0


@dataclass
class Evidence:
    """Held-out people's results, a person at a time."""

    _losses: list[Array] = field(default_factory=list)
    _as_enrolled: list[Array] = field(default_factory=list)
    _reworn: list[Array] = field(default_factory=list)

    def add(self, logits: Array, truth: Array, strangeness: Array, reworn_strangeness: Array) -> None:
        scaled = (logits - logits.max(axis=1, keepdims=True)) / _TEMPERATURES[:, None, None]
        odds = np.exp(scaled)
        right = odds[:, np.arange(len(truth)), truth] / odds.sum(axis=2)
        # The Brier score of the true activity; unlike the log loss, a few mislabelled windows cannot rule it.
        self._losses.append((np.square(odds).sum(axis=2) / odds.sum(axis=2) ** 2 - 2 * right).mean(axis=1))
        self._as_enrolled.append(strangeness)
        self._reworn.append(reworn_strangeness)

    def calibration(self) -> Calibration:
        if not self._losses:
            return Calibration()
        # Where no held-out window was wrong, any low temperature fits; the slight pull keeps it near 1.
        losses = np.mean(self._losses, axis=0) + 1e-4 * np.log(_TEMPERATURES) ** 2
        threshold = max(
            np.quantile(np.concatenate(self._as_enrolled), 1 - _REJECTED),
            np.quantile(np.concatenate(self._reworn), 1 - _REJECTED_REWORN),
        )
        temperature = _TEMPERATURES[losses.argmin()]
        return Calibration(float(temperature), float(np.clip(threshold, *_THRESHOLDS)), len(self._losses))
