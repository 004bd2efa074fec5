from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array, Weights, pack
from kinetune_ml.errors import InputError
from kinetune_ml.methods.explanations import Explanation, Template
from kinetune_ml.methods.novelty.scores import strangeness, strangeness_by_activity
from kinetune_ml.methods.predictions import Predictions
from kinetune_ml.repetitions.exercises import Kind, ReviewedSet
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.windows import Windows, cut_windows

if TYPE_CHECKING:
    from kinetune_ml.methods.contract import Model
    from kinetune_ml.repetitions.examples import Repertoire

_BATCH_WINDOWS = 256


@dataclass(frozen=True, eq=False, repr=False)
class PersonalModel:
    """A model adapted to one person. It only ever answers with that person's `activities`."""

    model: "Model[Any]"
    activities: tuple[str, ...]
    weights: Weights

    @property
    def layout(self) -> Layout:
        return self.model.layout

    @property
    def can_analyse(self) -> bool:
        """Whether it has the examples that sets are found with."""
        return "repertoire" in self.weights

    @cached_property
    def repertoire(self) -> "Repertoire":
        from kinetune_ml.repetitions.examples import Repertoire  # Loads numba.

        if not self.can_analyse:
            raise InputError(
                "no_templates", "This personal model has no repetition templates. Personalise again, from recordings."
            )
        return Repertoire.from_array(self.weights["repertoire"], self.model.layout.sensor)

    @property
    def kinds(self) -> dict[str, Kind]:
        """Each activity's kind, as it was given or found at enrolment."""
        return dict(self.repertoire.kinds)

    @cached_property
    def positions(self) -> list[int]:
        """Where each activity stands in the population's, or -1 if it is new."""
        return self.model.positions(self.activities).tolist()

    def taught(self, reviewed: Sequence[ReviewedSet]) -> "PersonalModel":
        """Return a model that also knows these sets, oldest first. They change its analyses, but not its windows."""
        from kinetune_ml.repetitions.examples import taught  # Loads numba.

        return self.with_repertoire(taught(self, self.repertoire, reviewed)) if reviewed else self

    def with_repertoire(self, repertoire: "Repertoire") -> "PersonalModel":
        return replace(self, weights=self.weights | {"repertoire": repertoire.to_array()})

    def predict(self, signal: Signal | ArrayLike) -> Predictions:
        """Classify each window of a signal (time, channels)."""
        windows = cut_windows(signal, self.model.layout)
        return self._classify(windows, windows.start_s)

    def predict_windows(self, windows: ArrayLike) -> Predictions:
        """Classify windows (n, time, channels) that are already cut, at the sensor's rate."""
        values = np.ascontiguousarray(windows, dtype=np.float32)
        self.model.require_windows(values)
        return self._classify(values, np.arange(len(values)) * self.model.layout.hop_s)

    def templates(self) -> list[Template]:
        """The person's own."""
        return self.model._templates(self.weights, self.activities)

    def explain(self, signal: Signal | ArrayLike, *, with_population: bool = True) -> list[Explanation]:
        """For each window, the nearest template of the activity that fits it best, and the alignment with it."""
        among = self.templates() + (self.model.templates() if with_population else [])
        windows = cut_windows(signal, self.model.layout)
        best = self._classify(windows, windows.start_s).probabilities.argmax(axis=1)
        return [
            self.model._explain(window, [each for each in among if each.activity == self.activities[index]])
            for window, index in zip(windows[:], best, strict=True)
        ]

    def judge(self, windows: Array) -> tuple[Array, Array, Array]:
        """Checked windows' logits and strangeness, before calibration, and whether each looks turned over."""
        logits, doubt = self.model._score_and_doubt(self.weights, windows)
        return logits, *strangeness(self.weights, windows, logits.argmax(axis=1), doubt, self.model.layout)

    def score_each_activity(self, windows: Array) -> tuple[Array, Array, Array]:
        """Return checked windows' calibrated logits, novelty for each activity, and scores by the population."""
        model = self.model
        logits, doubt = model._score_and_doubt(self.weights, windows)
        novelty = strangeness_by_activity(self.weights, windows, doubt, model.layout)
        return logits / model.calibration.temperature, novelty, self.score_as_population(windows)

    def score_as_population(self, windows: Array) -> Array:
        """Return checked windows' scores for each of the population's activities, if the method can give any."""
        return self.model._score_as_population(self.weights, windows)

    def _classify(self, windows: Windows | Array, start_s: Array) -> Predictions:
        from kinetune_ml.methods.novelty import kernel  # Loads numba.

        batches = [self.judge(windows[at : at + _BATCH_WINDOWS]) for at in range(0, len(windows), _BATCH_WINDOWS)]
        logits, unlike, turned = batches[0] if len(batches) == 1 else map(np.concatenate, zip(*batches, strict=True))
        calibration = self.model.calibration
        probabilities = kernel.probabilities(np.ascontiguousarray(logits), calibration.temperature)
        window_s = self.model.layout.window_s
        return Predictions(self.activities, window_s, start_s, probabilities, unlike - calibration.threshold, turned)

    def to_bytes(self) -> bytes:
        """The personal part alone; `Model.load_personal` reads it."""
        return pack({"built_from": self.model.fingerprint, "activities": self.activities}, self.weights)

    def __repr__(self) -> str:
        return f"<personal {self.model.name} model of {', '.join(self.activities)}>"
