"""Finding a model's temperature, its threshold for "unknown" and its near twins, on people that it never saw."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from kinetune_ml.arrays import Array

#: The most known windows that may be called unknown: as the sensor was enrolled, and turned by 30 degrees.
_REJECTED, _REJECTED_REWORN = 0.035, 0.1
#: A very steady population must not make the threshold too tight for a patient who improves, nor one with idle
#: stretches in its labelled recordings make it so loose that rest is called exercise.
_THRESHOLDS = (2.6, 7.0)
_TEMPERATURES = np.geomspace(0.05, 50, 61)
#: An activity's near twin gets at least this share of the score that it gets itself.
_TWIN_SHARE = 0.25


@dataclass(frozen=True)
class Calibration:
    """Logits are divided by `temperature`. A window stranger than `threshold` is unknown."""

    temperature: float = 1.0
    threshold: float = 3.2
    people: int = 0
    #: For some activities, the one that the population most often confuses them with.
    twins: dict[str, str] = field(default_factory=dict)


@dataclass
class HeldOutResults:
    """Held-out people's results, a person at a time."""

    _losses: list[Array] = field(default_factory=list)
    _as_enrolled: list[Array] = field(default_factory=list)
    _reworn: list[Array] = field(default_factory=list)
    #: For each activity that was done, the scores that the population gave to each activity.
    _scores: dict[str, dict[str, list[float]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))

    def add(self, logits: Array, truth: Array, strangeness: Array, reworn_strangeness: Array) -> None:
        scaled = (logits - logits.max(axis=1, keepdims=True)) / _TEMPERATURES[:, None, None]
        odds = np.exp(scaled)
        right = odds[:, np.arange(len(truth)), truth] / odds.sum(axis=2)
        # The Brier score of the true activity; unlike the log loss, a few mislabelled windows cannot rule it.
        self._losses.append((np.square(odds).sum(axis=2) / odds.sum(axis=2) ** 2 - 2 * right).mean(axis=1))
        self._as_enrolled.append(strangeness)
        self._reworn.append(reworn_strangeness)

    def add_population_scores(self, done: Array, scores: Array, activities: tuple[str, ...]) -> None:
        """Add windows' true activities (n,), and their `scores` (n, activities), which may have no columns."""
        for truth, own in zip(done.tolist(), scores.tolist(), strict=True):
            for activity, score in zip(activities, own, strict=False):
                self._scores[truth][activity].append(score)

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
        threshold = np.clip(threshold, *_THRESHOLDS)
        return Calibration(float(temperature), float(threshold), len(self._losses), self._twins())

    def _twins(self) -> dict[str, str]:
        twins = {}
        for truth, scores in sorted(self._scores.items()):
            means = {activity: float(np.mean(own)) for activity, own in scores.items()}
            own_mean = means.pop(truth, np.inf)
            rival = max(means, key=means.__getitem__)
            if means[rival] > _TWIN_SHARE * abs(own_mean):
                twins[truth] = rival
                twins.setdefault(rival, truth)
        return twins
