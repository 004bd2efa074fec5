"""The training job: train, score on unseen people, store the version, and decide whether it goes live."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import kinetune_ml as ml
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.table import Cohort
from kinetune_core.errors import Conflict
from kinetune_core.jobs.arguments import Train
from kinetune_core.jobs.results import Promotion, Trained, VersionScores
from kinetune_core.jobs.schemas import Attempt
from kinetune_core.models import promotion, versions
from kinetune_core.models.table import ModelVersion
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.training_data import TrainingData
from kinetune_core.workflows.unit_of_work import Commit, UnitOfWork
from kinetune_ml.methods import method_named
from kinetune_ml.methods.contract import Epoch, Observer
from kinetune_ml.methods.validation.folds import Fold, make_folds, score_model
from kinetune_ml.methods.validation.scores import Scores

#: The reserved people are held out for testing only if at least this many others are left to train on.
_MIN_TRAINING_PEOPLE = 12
#: A smaller cohort is trained on everyone, and scored by cross-validation.
_SMALL_COHORT_FOLDS = 3
#: For progress reports: training the final model, with calibration, takes this many times as long as one fold.
_CALIBRATED_COST = 3
#: The job's progress once all is trained. Comparing with `live` is the rest.
_PROGRESS_TRAINED = 0.98


def train(backend: Backend, attempt: Attempt, arguments: Train) -> Commit:
    """Train and score a model, and return the step that stores it as a version and may promote it."""
    with backend.database.read() as db:
        cohort = cohorts.get(db, attempt.cohort_id)
    data = TrainingData(backend.database, cohort, holds_signals=method_named(arguments.method).holds_signals)
    if arguments.replaces and not len(data.population):
        detail = f"Version {arguments.replaces} was withdrawn, and no one is left to train another on."
        raise Conflict("too_little_data", detail)

    split = _split(data)
    model, scores = _train_and_score(split, arguments, attempt.report)
    verdict = promotion.judge(backend.database, backend.caches.models, cohort, arguments.promote, model, split)
    if arguments.replaces:
        verdict.reason = f"It replaces version {arguments.replaces}, which was withdrawn."
    version = ModelVersion.holding(model, cohort_key=cohort.key, people=len(split.train), scores=scores)

    def commit(work: UnitOfWork) -> Trained:
        locked = cohorts.get(work.db, cohort.id, "exclusive")
        data.require_unchanged(work.db)
        version.version = versions.newest_number(work.db, locked) + 1
        decision = _unless_live_has_moved(verdict, arguments, before=cohort, now=locked)
        version.promotion = decision
        work.db.add(version)
        work.db.flush()
        data.record_use(work.db, version, split.train.people)
        if decision.promoted and versions.move_live(work.db, locked, version.version):
            consequences.live_moved(work, locked)
        return Trained(version=version.version, method=model.name, scores=scores, **dict(decision))

    return commit


def _split(data: TrainingData) -> Fold:
    """Hold out the reserved people, or no one if the cohort cannot spare them."""
    reserved = data.reserved()
    others = len(data.population) - len(reserved)
    can_spare = len(reserved) >= promotion.MIN_PEOPLE and others >= _MIN_TRAINING_PEOPLE
    return Fold.testing(reserved if can_spare else (), data.population)


def _train_and_score(
    split: Fold, arguments: Train, report: Callable[[float], None]
) -> tuple[ml.Model[Any], VersionScores | None]:
    """Return the trained model, and its scores on the held-out people or, with none, from cross-validation."""
    folds = []
    if not len(split.test) and len(split.train) > 1:
        folds = make_folds(split.train, min(_SMALL_COHORT_FOLDS, len(split.train)))
    total_cost = _CALIBRATED_COST + len(folds)

    def observer(cost_before: int, own_cost: int) -> Observer:
        def observe(epoch: Epoch) -> None:
            report(_PROGRESS_TRAINED * (cost_before + own_cost * epoch.done) / total_cost)

        return observe

    def fit(population: ml.Population, observe: Observer, calibrate: bool) -> ml.Model[Any]:
        method, seed = arguments.method, arguments.seed
        return ml.train(population, method, seed=seed, calibrate=calibrate, observer=observe, **arguments.options)

    model = fit(split.train, observer(0, _CALIBRATED_COST), calibrate=True)
    if len(split.test):
        return model, _summary(score_model(model, split), "reserved")
    scores = Scores()
    for number, fold in enumerate(folds):
        # What is left of a tiny cohort may be too little to train on. Its model then has fewer scores.
        with suppress(ml.InputError):
            fold_model = fit(fold.train, observer(_CALIBRATED_COST + number, 1), calibrate=False)
            scores.update(score_model(fold_model, fold))
    return model, _summary(scores, "cross-validated")


def _summary(scores: Scores, basis: Literal["reserved", "cross-validated"]) -> VersionScores | None:
    return VersionScores(protocol="enrolment", basis=basis, **scores.summary()) if scores.per_person else None


def _unless_live_has_moved(verdict: Promotion, arguments: Train, before: Cohort, now: Cohort) -> Promotion:
    """Return the verdict, or a refusal to promote if `live` changed during the training.

    A training never undoes ops' own choice, nor displaces a version that it was not meant to replace.
    """
    meant_to_replace = before.live_version if arguments.promote == "if_better" else arguments.stand_in
    was_set_by_ops = now.alias_revision != arguments.alias_revision
    is_another_version_live = meant_to_replace not in (None, now.live_version)
    if verdict.promoted and (was_set_by_ops or is_another_version_live):
        reason = "Live was changed while this version trained, so it was left alone."
        return Promotion(promoted=False, reason=reason, evidence=verdict.evidence)
    return verdict
