"""A model that has been adapted to one person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array, Weights, pack
from kinetune_ml.errors import InputError
from kinetune_ml.methods.explanations import Explanation, Template
from kinetune_ml.methods.novelty.scores import NoveltyMemory
from kinetune_ml.methods.predictions import Predictions
from kinetune_ml.repetitions.exercises import Kind, ReviewedSet
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.windows import Windows, cut_windows

if TYPE_CHECKING:
    from kinetune_ml.methods.contract import Model
    from kinetune_ml.repetitions.examples import Repertoire

#: A long signal is classified this many windows at a time, which bounds the memory that it needs.
_BATCH_WINDOWS = 256


@dataclass(frozen=True, eq=False, repr=False)
class PersonalModel:
    """A model adapted to one person. It only ever answers with that person's `activities`."""

    model: "Model[Any]"
    activities: tuple[str, ...]
    #: The stored form of the person's state: the method's arrays, the novelty memory's, and the repertoire.
    weights: Weights

    @property
    def layout(self) -> Layout:
        return self.model.layout

    @property
    def can_analyse(self) -> bool:
        """Whether it has the repetition templates that finding sets needs."""
        return "repertoire" in self.weights

    @cached_property
    def repertoire(self) -> "Repertoire":
        """The person's exercises, and the examples that a session's sets are compared with."""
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
        """Each activity's index among the population's activities, or -1 if it is new."""
        return self.model.positions(self.activities).tolist()

    def taught(self, reviewed: Sequence[ReviewedSet]) -> "PersonalModel":
        """Return a model that also knows these sets, oldest first. They change its analyses, but not its windows."""
        from kinetune_ml.repetitions.examples import extend_repertoire  # Loads numba.

        return self.with_repertoire(extend_repertoire(self, self.repertoire, reviewed)) if reviewed else self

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
        """Return the person's own templates, if the method has any."""
        return self.model._templates(self.weights, self.activities)

    def explain(self, signal: Signal | ArrayLike, *, with_population: bool = True) -> list[Explanation]:
        """Return, for each window, the nearest template of its likeliest activity and their alignment."""
        among = self.templates() + (self.model.templates() if with_population else [])
        windows = cut_windows(signal, self.model.layout)
        best = self._classify(windows, windows.start_s).probabilities.argmax(axis=1)
        return [
            self.model._explain(window, [each for each in among if each.activity == self.activities[index]])
            for window, index in zip(windows[:], best, strict=True)
        ]

    def judge(self, windows: Array) -> tuple[Array, Array, Array]:
        """Return validated windows' uncalibrated logits, their novelty scores, and whether each looks upside down."""
        logits, method_novelty = self.model._score_with_novelty(self.weights, windows)
        memory = NoveltyMemory.find_in(self.weights)
        if memory is None:
            # With no support set, no window can be unlike it.
            return logits, np.full(len(windows), -np.inf), np.zeros(len(windows), bool)
        novelty, is_flipped = memory.score(windows, logits.argmax(axis=1), method_novelty, self.model.layout)
        return logits, novelty, is_flipped

    def score_each_activity(self, windows: Array) -> tuple[Array, Array, Array]:
        """Return validated windows' calibrated logits, novelty for each activity, and scores by the population."""
        model = self.model
        logits, method_novelty = model._score_with_novelty(self.weights, windows)
        novelty = NoveltyMemory.from_weights(self.weights).score_each_activity(windows, method_novelty, model.layout)
        return logits / model.calibration.temperature, novelty, self.score_as_population(windows)

    def score_as_population(self, windows: Array) -> Array:
        """Return validated windows' scores for each of the population's activities, if the method can give any."""
        return self.model._score_as_population(self.weights, windows)

    def _classify(self, windows: Windows | Array, start_s: Array) -> Predictions:
        import kinetune_ml.methods.novelty.kernel as kernel  # Loads numba.

        if len(windows) <= _BATCH_WINDOWS:
            logits, novelty, is_flipped = self.judge(windows[:])
        else:
            starts = range(0, len(windows), _BATCH_WINDOWS)
            batches = [self.judge(windows[at : at + _BATCH_WINDOWS]) for at in starts]
            logits, novelty, is_flipped = map(np.concatenate, zip(*batches, strict=True))
        calibration = self.model.calibration
        return Predictions(
            activities=self.activities,
            window_s=self.model.layout.window_s,
            start_s=start_s,
            probabilities=kernel.probabilities(np.ascontiguousarray(logits), calibration.temperature),
            unfamiliarity=novelty - calibration.threshold,
            turned_over=is_flipped,
        )

    def to_bytes(self) -> bytes:
        """Serialise the personal part alone. `Model.load_personal` reads it."""
        return pack({"built_from": self.model.fingerprint, "activities": self.activities}, self.weights)

    def __repr__(self) -> str:
        return f"<personal {self.model.name} model of {', '.join(self.activities)}>"
