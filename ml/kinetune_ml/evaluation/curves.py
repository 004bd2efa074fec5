"""Scores against shots, adaptation steps and epochs. They are for display alone."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from kinetune_ml.evaluation.results import Run
from kinetune_ml.methods.contract import Epoch, Model
from kinetune_ml.methods.validation.folds import Fold, score_model
from kinetune_ml.methods.validation.protocols import protocol_named
from kinetune_ml.methods.validation.scores import Scores

CURVE_SHOTS = (1, 2, 3, 5, 7, 10)
CURVE_EPOCHS = 10


@dataclass(frozen=True)
class Tracer:
    """Adds one fold's points to a run's curves."""

    run: Run
    fold: Fold
    seed: int

    def epoch(self, epoch: Epoch) -> None:
        if epoch.model and epoch.total > 1 and epoch.number % ceil(epoch.total / CURVE_EPOCHS) == 0:
            self._add("epoch", epoch.number, epoch.model(), self.run.shots)

    def trained(self, model: Model[Any], sweep_shots: bool) -> None:
        for shots in CURVE_SHOTS if sweep_shots else ():
            self._add("shots", shots, model, shots)
        if hasattr(model.options, "enrolment_steps"):
            for steps in range(model.options.enrolment_steps + 1):
                stopped = replace(model, options=model.options.model_copy(update={"enrolment_steps": steps}))
                self._add("step", steps, stopped, self.run.shots)

    def _add(self, curve: str, x: int, model: Model[Any], shots: int) -> None:
        scores = score_model(model, self.fold, protocol_named(self.run.protocol), shots, self.seed)
        self.run.curves.setdefault(curve, {}).setdefault(x, Scores()).update(scores)
