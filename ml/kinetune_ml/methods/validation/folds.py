"""Splitting people between training and test, and scoring a model on the test people."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinetune_ml.errors import InputError
from kinetune_ml.methods.contract import Model
from kinetune_ml.methods.validation.protocols import Protocol, Split, enrolment, paper
from kinetune_ml.methods.validation.scores import Scores
from kinetune_ml.signals.population import LabelledWindows, Population

#: The prediction that is recorded for a person whom a model could not be enrolled on.
NO_ANSWER = "(none)"


@dataclass(frozen=True)
class Fold:
    train: Population
    test: Population

    @classmethod
    def testing(cls, people: tuple[str, ...], population: Population) -> "Fold":
        """Return the fold that tests these people, and trains on the rest."""
        return cls(population.without(people), population.only(set(people).intersection(population.people)))


def make_folds(population: Population, count: int) -> list[Fold]:
    """Split people into `count` folds. Fold k tests every `count`th person by sorted id, starting at k."""
    if not 2 <= count <= len(population):
        raise InputError(
            "too_little_data",
            f"Folds must be from 2 to the number of people, {len(population)}; got {count}.",
        )
    return [Fold.testing(population.people[k::count], population) for k in range(count)]


def splits(test: Population, protocol: Protocol, shots: int, seed: int) -> Iterator[tuple[str, Split]]:
    """Yield each test person's id and split. It depends only on the seed and the person, not on the method."""
    for person in test.people:
        rng = np.random.default_rng([seed, *person.encode()])
        yield person, protocol(test.load(person), test.layout, shots, rng)


def score_model(model: Model[Any], fold: Fold, protocol: Protocol = enrolment, shots: int = 5, seed: int = 0) -> Scores:
    """Enrol each test person and classify their queries. Rejection is off, and people with no queries are left out.

    A fixed head is enrolled with the activities that it knows, and gets the others wrong.
    """
    scores = Scores()
    for person, split in splits(fold.test, protocol, shots, seed):
        support, queries = split.support, split.queries
        if support is None and model.needs_support:
            support = _support_from_population(fold.train, shots, np.random.default_rng(seed))
        if support is not None and model.fixed_head:
            support = support[np.isin(support.activity, model.activities)]
        if len(queries):
            predicted: list[str] = [NO_ANSWER] * len(queries)
            if support is None or len(support):
                personal = model.for_anyone() if support is None else model.adapt(support)
                predicted = personal.predict_windows(queries.values).likeliest
            scores.add(person, queries.activity.tolist(), predicted)
    return scores


def _support_from_population(train: Population, shots: int, rng: np.random.Generator) -> LabelledWindows:
    """Return random windows of the training people, for a method that cannot predict without support."""
    pool = LabelledWindows.joined(own.thinned(shots) for own in train)
    support = paper(pool, train.layout, shots, rng).support
    assert support is not None
    return support
