"""Curves of accuracy against shots, adaptation steps and epochs. They are only displayed, never used to choose."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from kinetune_ml.evaluation.results import Run
from kinetune_ml.methods.contract import Epoch, Model
from kinetune_ml.methods.validation.folds import Fold, score_model
from kinetune_ml.methods.validation.protocols import protocol_named
from kinetune_ml.methods.validation.scores import Scores

#: The numbers of support windows that the curve against K is scored at.
CURVE_SHOTS = (1, 2, 3, 5, 7, 10)
#: The curve against epochs has about this many points, since each one scores the whole fold.
CURVE_EPOCHS = 10


@dataclass(frozen=True)
class CurveRecorder:
    """Adds one fold's points to a run's curves."""

    run: Run
    fold: Fold
    seed: int

    def record_epoch(self, epoch: Epoch) -> None:
        """Score the model as it stands, if this epoch is one of the curve's points."""
        if epoch.model and epoch.total > 1 and epoch.number % ceil(epoch.total / CURVE_EPOCHS) == 0:
            self._add("epoch", epoch.number, epoch.model(), self.run.shots)

    def record_trained(self, model: Model[Any], sweep_shots: bool) -> None:
        """Score the trained model at each number of shots, and after each adaptation step if it takes any."""
        if sweep_shots:
            for shots in CURVE_SHOTS:
                self._add("shots", shots, model, shots)
        if hasattr(model.options, "enrolment_steps"):
            for steps in range(model.options.enrolment_steps + 1):
                options = model.options.model_copy(update={"enrolment_steps": steps})
                self._add("step", steps, replace(model, options=options), self.run.shots)

    def _add(self, curve: str, x: int, model: Model[Any], shots: int) -> None:
        scores = score_model(model, self.fold, protocol_named(self.run.protocol), shots, self.seed)
        points = self.run.curves.setdefault(curve, {})
        points.setdefault(x, Scores()).update(scores)
