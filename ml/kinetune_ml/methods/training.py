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
#: Each of them is enrolled on this many windows of each activity: the amount that counts as enough.
_SHOTS = 5
#: They are scored on at most this many other windows of each activity, which bounds the cost.
_MAX_QUERIES = 20
#: They are scored again with the sensor rotated by this much, as if it had been put back on.
_REWORN_DEGREES = 30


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

    Calibrating takes two more trainings, on fewer people. It never changes which activity is likeliest.
    """
    method_type = method_named(method or DEFAULT_METHODS[population.layout.sensor.kind])
    parsed, rng = method_type.parse_options(options), np.random.default_rng(seed)
    folds = []
    if calibrate and len(population) > 1:
        sampled = rng.permutation(population.people)[:_CALIBRATION_PEOPLE].tolist()
        folds = make_folds(population.only(sampled), 2)

    def fit(people: Population, stage: int) -> Model[Any]:
        def observe(epoch: Epoch) -> None:
            if observer:
                # Only the main training's model is shown to the observer.
                model = None if stage else epoch.model
                observer(Epoch(epoch.number, epoch.total, model, stage, stages=1 + len(folds)))

        return method_type.train(Training(method_type, people, parsed, seed, observe))

    model, results = fit(population, 0), HeldOutResults()
    for stage, fold in enumerate(folds, start=1):
        # Half of a tiny population may be too little to train on.
        with suppress(InputError):
            _score_held_out(fit(fold.train, stage), fold, results, rng)
    return replace(model, calibration=results.calibration())


def _score_held_out(model: Model[Any], fold: Fold, results: HeldOutResults, rng: np.random.Generator) -> None:
    """Enrol each of a fold's test people, and add their results."""
    layout = model.layout
    for own in fold.test:
        if model.fixed_head:
            own = own[np.isin(own.activity, model.activities)]
        if not len(own):
            continue
        split = protocols.enrolment(own, layout, _SHOTS, rng)
        if not len(split.queries):
            continue
        assert split.support is not None
        personal, queries = model.adapt(split.support), split.queries.thinned(_MAX_QUERIES)
        truth = queries.labels(personal.activities)
        logits, novelty, _ = personal.judge(queries.values)

        reworn_novelty = novelty
        if isinstance(layout.sensor, MotionSensor):
            reworn = protocols.rotate_recordings(queries, layout.sensor, _REWORN_DEGREES, rng)
            reworn_logits, reworn_novelty, _ = personal.judge(reworn.values)
            # Nothing is lost by rejecting a window that the method gets wrong.
            reworn_novelty = np.where(reworn_logits.argmax(axis=1) == truth, reworn_novelty, 0)
        results.add(logits, truth, novelty, reworn_novelty)

        scores = personal.score_as_population(split.support.values)
        results.add_population_scores(split.support.activity, scores, model.activities)
