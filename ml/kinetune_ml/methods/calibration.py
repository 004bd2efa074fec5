"""Fitting a model's temperature, its novelty threshold and its near twins, on people that it was not trained on."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from kinetune_ml.arrays import Array

#: The largest share of known windows that may be called unknown, with the sensor worn as at enrolment.
_MAX_REJECTED = 0.035
#: The same, with the sensor rotated by 30 degrees.
_MAX_REJECTED_REWORN = 0.1
#: A very steady population must not make the threshold too tight for a patient who improves.
_MIN_THRESHOLD = 2.6
#: Idle stretches in labelled recordings must not make it so loose that rest is called exercise.
_MAX_THRESHOLD = 7.0
#: The temperatures that are tried, about 12% apart.
_TEMPERATURES = np.geomspace(0.05, 50, 61)
#: An activity's near twin gets at least this share of the score that it gets itself.
_TWIN_SHARE = 0.25


@dataclass(frozen=True)
class Calibration:
    """Logits are divided by `temperature`. A window whose novelty score is above `threshold` is unknown."""

    temperature: float = 1.0
    threshold: float = 3.2
    #: How many held-out people it was fitted on. With none, the defaults apply.
    people: int = 0
    #: For some activities, the one that the population most often confuses them with.
    twins: dict[str, str] = field(default_factory=dict)


@dataclass
class HeldOutResults:
    """Collects held-out people's results, one person at a time, and fits a `Calibration` to them."""

    #: For each person, the loss at each of `_TEMPERATURES`.
    _losses: list[Array] = field(default_factory=list)
    _novelty: list[Array] = field(default_factory=list)
    _reworn_novelty: list[Array] = field(default_factory=list)
    #: For each activity that was done, the scores that the population gave to each activity.
    _scores: dict[str, dict[str, list[float]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))

    def add(self, logits: Array, truth: Array, novelty: Array, reworn_novelty: Array) -> None:
        """Add one person's logits and true labels, and their novelty scores as recorded and with the sensor rotated."""
        odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / _TEMPERATURES[:, None, None])
        totals = odds.sum(axis=2)
        true_probability = odds[:, np.arange(len(truth)), truth] / totals
        # The Brier score, less a constant. Unlike the log loss, a few mislabelled windows cannot dominate it.
        brier = np.square(odds).sum(axis=2) / totals**2 - 2 * true_probability
        self._losses.append(brier.mean(axis=1))
        self._novelty.append(novelty)
        self._reworn_novelty.append(reworn_novelty)

    def add_population_scores(self, done: Array, scores: Array, activities: tuple[str, ...]) -> None:
        """Add windows' true activities (n,), and their `scores` (n, activities), which may have no columns."""
        for truth, own in zip(done.tolist(), scores.tolist(), strict=True):
            for activity, score in zip(activities, own, strict=False):
                self._scores[truth][activity].append(score)

    def calibration(self) -> Calibration:
        """Return the calibration that fits the results so far, or the default if there are none."""
        if not self._losses:
            return Calibration()
        # Where no held-out window was wrong, any low temperature fits. The slight penalty keeps it near 1.
        losses = np.mean(self._losses, axis=0) + 1e-4 * np.log(_TEMPERATURES) ** 2
        threshold = max(
            np.quantile(np.concatenate(self._novelty), 1 - _MAX_REJECTED),
            np.quantile(np.concatenate(self._reworn_novelty), 1 - _MAX_REJECTED_REWORN),
        )
        return Calibration(
            temperature=float(_TEMPERATURES[losses.argmin()]),
            threshold=float(np.clip(threshold, _MIN_THRESHOLD, _MAX_THRESHOLD)),
            people=len(self._losses),
            twins=self._twins(),
        )

    def _twins(self) -> dict[str, str]:
        """Pair each activity with the other one that its windows score highest for, if that score is high."""
        twins = {}
        for truth, scores in sorted(self._scores.items()):
            means = {activity: float(np.mean(own)) for activity, own in scores.items()}
            own_mean = means.pop(truth, np.inf)
            rival = max(means, key=means.__getitem__)
            if means[rival] > _TWIN_SHARE * abs(own_mean):
                twins[truth] = rival
                twins.setdefault(rival, truth)
        return twins
