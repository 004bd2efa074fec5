"""Training a method, and calibrating it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kinetune_ml.errors import InputError
from kinetune_ml.methods import DEFAULT_METHODS, method_named
from kinetune_ml.methods.calibration import HeldOutResults
from kinetune_ml.methods.contract import Epoch, Model, Observer, Training
from kinetune_ml.methods.validation import protocols
from kinetune_ml.methods.validation.folds import Fold, make_folds
from kinetune_ml.signals.layout import MotionSensor
from kinetune_ml.signals.population import Population

#: Calibration splits at most this many people in two, and scores each half with a model of the other.
_CALIBRATION_PEOPLE = 24
_SHOTS, _QUERIES = 5, 20


def train(
    population: Population,
    method: str | None = None,
    *,
    seed: int = 0,
    calibrate: bool = True,
    observer: Observer | None = None,
    **options: Any,
) -> Model[Any]:
    """Train a method, by default the one for the population's sensor. `observer` is told of its progress.

    Calibrating takes two smaller trainings more. It never changes which activity is likeliest.
    """
    kind = method_named(method or DEFAULT_METHODS[population.layout.sensor.kind])
    parsed, rng = kind.parse_options(options), np.random.default_rng(seed)
    folds = []
    if calibrate and len(population) > 1:
        folds = make_folds(population.only(rng.permutation(population.people)[:_CALIBRATION_PEOPLE].tolist()), 2)

    def fit(people: Population, stage: int) -> Model[Any]:
        def observe(epoch: Epoch) -> None:
            if observer:
                observer(Epoch(epoch.number, epoch.total, None if stage else epoch.model, stage, 1 + len(folds)))

        return kind.train(Training(kind, people, parsed, seed, observe))

    model, results = fit(population, 0), HeldOutResults()
    for stage, fold in enumerate(folds, start=1):
        # Half of a tiny population may be too little to train on.
        with suppress(InputError):
            _gather(fit(fold.train, stage), fold, results, rng)
    return replace(model, calibration=results.calibration())


def _gather(model: Model[Any], fold: Fold, results: HeldOutResults, rng: np.random.Generator) -> None:
    layout = model.layout
    for own in fold.test:
        if model.fixed_head:
            own = own[np.isin(own.activity, model.activities)]
        if not len(own) or not len((split := protocols.enrolment(own, layout, _SHOTS, rng)).queries):
            continue
        assert split.support is not None
        personal, queries = model.adapt(split.support), split.queries.thinned(_QUERIES)
        logits, novelty, _ = personal.judge(queries.values)
        truth, reworn = queries.labels(personal.activities), novelty
        if isinstance(layout.sensor, MotionSensor):
            turned_logits, reworn, _ = personal.judge(protocols.turned(queries, layout.sensor, 30, rng).values)
            # Nothing is lost by rejecting a window that the method gets wrong.
            reworn = np.where(turned_logits.argmax(axis=1) == truth, reworn, 0)
        results.add(logits, truth, novelty, reworn)
        scores = personal.score_as_population(split.support.values)
        results.add_population_scores(split.support.activity, scores, model.activities)
