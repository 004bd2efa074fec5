"""Comparing methods on sets and counts, with and without a population."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from kinetune_ml.datasets import Dataset, SessionDataset
from kinetune_ml.errors import InputError
from kinetune_ml.evaluation import set_protocols
from kinetune_ml.evaluation.set_scores import SetScores, score_trials
from kinetune_ml.evaluation.study import Entrant
from kinetune_ml.methods import method_named
from kinetune_ml.methods.contract import Model
from kinetune_ml.methods.training import train
from kinetune_ml.signals.layout import Layout
from kinetune_ml.signals.population import Population, Recording


@dataclass(frozen=True)
class SetRun:
    name: str
    is_trained: bool
    scores: SetScores

    def to_json(self) -> dict[str, Any]:
        return {"method": self.name, "trained": self.is_trained, **self.scores.summary()}


def evaluate_sets(
    data: SessionDataset | Dataset,
    entrants: Sequence[Entrant],
    *,
    exercises: int | None = None,
    seed: int = 0,
    progress: Callable[[str, float], None] = lambda label, done: None,
) -> list[SetRun]:
    """Run `workouts` on whole sessions, or `programme` on recordings of one exercise each.

    Each method is trained on other people, and also on no one if it can be.
    """
    plan = [
        (entrant, is_trained)
        for entrant in entrants
        for is_trained in (False, True)
        if is_trained or not method_named(entrant.method).needs_population
    ]
    programme_size = {"exercises": exercises} if exercises else {}
    runs = []
    for done, (entrant, is_trained) in enumerate(plan):
        progress(f"{entrant.label}, {'trained' if is_trained else 'no population'}", done / len(plan))
        trainer = partial(_train_entrant, entrant, data.layout, is_trained, seed)
        if isinstance(data, SessionDataset):
            scores = score_trials(set_protocols.workouts(data, trainer, **programme_size))
        else:
            scores = score_trials(set_protocols.programme(data, trainer, **programme_size))
        if not scores.counts["sets"]:
            raise InputError("too_little_data", "No one has a later session, or a recording long enough to split.")
        runs.append(SetRun(entrant.label, is_trained, scores))
    return runs


def _train_entrant(
    entrant: Entrant, layout: Layout, is_trained: bool, seed: int, recordings: list[Recording]
) -> Model[Any]:
    population = Population.from_recordings(recordings if is_trained else [], layout)
    return train(population, entrant.method, seed=seed, **entrant.options)
