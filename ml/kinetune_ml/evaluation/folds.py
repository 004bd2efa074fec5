"""Splitting people between training and test, and scoring a model on the test people."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kinetune_ml.errors import InputError
from kinetune_ml.evaluation.protocols import enrolment
from kinetune_ml.evaluation.scores import Scores
from kinetune_ml.methods.contract import Model
from kinetune_ml.population import Population


@dataclass(frozen=True)
class Fold:
    train: Population
    test: Population

    @classmethod
    def testing(cls, people: tuple[str, ...], population: Population) -> "Fold":
        return cls(population.without(people), population.only(people))


def make_folds(population: Population, count: int) -> list[Fold]:
    """Fold k tests every `count`th person by sorted id, starting at k."""
    if not 2 <= count <= len(population):
        raise InputError(
            "too_little_data",
            f"Folds must be from 2 to the number of people, {len(population)}; got {count}.",
        )
    return [Fold.testing(population.people[k::count], population) for k in range(count)]


def score_model(model: Model[Any], test: Population, shots: int = 5, seed: int = 0) -> Scores:
    """Enrol each test person and classify their queries. People with no queries are left out."""
    scores = Scores()
    for person in test.people:
        own = test.load(person)
        if model.fixed_head:
            own = own[np.isin(own.activity, model.activities)]
        if not len(own):
            continue
        split = enrolment(own, model.layout, shots, np.random.default_rng([seed, *person.encode()]))
        if len(split.queries):
            predictions = model.personalise(split.support).predict_windows(split.queries.values)
            scores.add(person, split.queries.activity.tolist(), predictions.labels)
    return scores
