"""The window classifier's scores for whole sets, with any method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.movement import Movement
from kinetune_ml.signals.layout import Layout

#: A set is scored on at most this many windows, spread over it, which bounds the cost of a long one.
_WINDOWS_PER_SET = 5


@dataclass(frozen=True, eq=False)
class WindowScores:
    """Means over a set's windows."""

    #: Calibrated, for each of the person's activities.
    logits: Array
    #: The novelty score for each of those activities.
    novelty: Array
    #: For each of the population's activities, from about 0 to about 1. It is empty if there are none to give.
    population: Array


class WindowClassifier(Protocol):
    """The part of a personal model that scoring a set needs."""

    @property
    def layout(self) -> Layout: ...

    def score_each_activity(self, windows: Array) -> tuple[Array, Array, Array]:
        """Return the fields of `WindowScores`, in order, with one row for each window."""


def window_scores(classifier: WindowClassifier, spans: Sequence[tuple[Movement, float, float]]) -> list[WindowScores]:
    """Score spans of (movement, start_s, end_s), all in one batch."""
    if not spans:
        return []
    length = classifier.layout.window_samples
    windows = [movement.windows(start_s, end_s, length, _WINDOWS_PER_SET) for movement, start_s, end_s in spans]
    counts = np.array([len(each) for each in windows])
    scores = classifier.score_each_activity(np.concatenate(windows, dtype=np.float32))
    means = (np.add.reduceat(each, counts.cumsum() - counts, dtype=float) / counts[:, None] for each in scores)
    return [WindowScores(*own) for own in zip(*means, strict=True)]
