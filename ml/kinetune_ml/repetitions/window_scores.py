"""What a personal model's window classifier, of any method, makes of whole sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.movement import Movement

if TYPE_CHECKING:
    from kinetune_ml.methods.personal_model import PersonalModel

_WINDOWS_PER_SET = 5


@dataclass(frozen=True, eq=False)
class WindowScores:
    """Means over a set's windows."""

    #: Calibrated, for each of the person's activities.
    logits: Array
    #: The novelty score, were it each of those activities.
    novelty: Array
    #: For each of the population's activities, from about 0 to about 1. It is empty if there are none to give.
    population: Array


def window_scores(personal: "PersonalModel", spans: Sequence[tuple[Movement, float, float]]) -> list[WindowScores]:
    """Score spans of (movement, start_s, end_s), all in one batch."""
    if not spans:
        return []
    length = personal.model.layout.window_samples
    windows = [movement.windows(start_s, end_s, length, _WINDOWS_PER_SET) for movement, start_s, end_s in spans]
    counts = np.array([len(each) for each in windows])
    scores = personal.score_each_activity(np.concatenate(windows, dtype=np.float32))
    means = (np.add.reduceat(each, counts.cumsum() - counts, dtype=float) / counts[:, None] for each in scores)
    return [WindowScores(*own) for own in zip(*means, strict=True)]
