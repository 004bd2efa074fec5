"""Analysing a whole recording at once."""

from dataclasses import dataclass, field
from functools import cached_property

from numpy.typing import ArrayLike

from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.methods.predictions import Predictions
from kinetune_ml.sessions.tracker import Session, Tracker
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.windows import as_signal


@dataclass(frozen=True, eq=False)
class Analysis(Session):
    """A `Session` that also keeps its whole signal, so that it can give each window's prediction."""

    personal: PersonalModel = field(repr=False)
    signal: Signal = field(repr=False)

    @cached_property
    def windows(self) -> Predictions:
        """Each window's prediction, made on first use. The sets do not depend on these."""
        return self.personal.predict(self.signal)


def analyse(personal: PersonalModel, signal: Signal | ArrayLike) -> Analysis:
    """Find what a person did in a recording of any length."""
    signal = as_signal(signal, personal.model.layout.sensor)
    tracker = Tracker(personal)
    tracker.feed(signal)
    return Analysis(**vars(tracker.finish()), personal=personal, signal=signal)
