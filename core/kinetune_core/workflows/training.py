"""The training job: train, score on unseen people, store the version, and decide whether it goes live."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

import kinetune_ml as ml
from kinetune_core.cohorts import service as cohorts
from kinetune_core.errors import Conflict
from kinetune_core.jobs.schemas import Attempt, Commit
from kinetune_core.models import promotion
from kinetune_core.models import versions as service
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.table import ModelVersion, TrainedOn
from kinetune_core.models.version_schemas import TrainingRequest
from kinetune_core.workflows.training_data import TrainingData
from kinetune_ml.methods.contract import Epoch
from kinetune_ml.methods.validation.folds import Fold, make_folds, score_model
from kinetune_ml.methods.validation.scores import Scores

#: A cohort can spare its reserved people only if this many are left to train on.
LEAST_TRAINING_PEOPLE = 12
SMALL_COHORT_FOLDS = 3


def train(models: ModelCache, attempt: Attempt) -> Commit:
    arguments = dict(attempt.arguments)
    alias_revision, replaces = arguments.pop("alias_revision"), arguments.pop("replaces", None)
    stand_in = arguments.pop("stand_in", None)
    request = TrainingRequest.model_validate(arguments)
    with models.database.read() as db:
        cohort = cohorts.get(db, attempt.cohort_id)
    data = TrainingData(models.database, cohort)
    if replaces and not len(data.population):
        raise Conflict("too_little_data", f"Version {replaces} was withdrawn, and no one is left to train another on.")

    reserved = data.reserved()
    can_spare = (
        len(reserved) >= promotion.LEAST_PEOPLE and len(data.population) - len(reserved) >= LEAST_TRAINING_PEOPLE
    )
    split = Fold.testing(reserved if can_spare else (), data.population)
    folds = []
    if not can_spare and len(data.population) > 1:
        folds = make_folds(data.population, min(SMALL_COHORT_FOLDS, len(data.population)))

    # The model itself is trained three times, to calibrate it, and each fold's once.
    parts = 3 + len(folds)

    def fit(population: ml.Population, stage: int) -> ml.Model[Any]:
        def observe(epoch: Epoch) -> None:
            done = 2 + stage + epoch.done if stage else 3 * epoch.done
            attempt.report(0.98 * done / parts)

        return ml.train(
            population, request.method, seed=request.seed, calibrate=not stage, observer=observe, **request.options
        )

    model = fit(split.train, 0)
    held_out = score_model(model, split)
    crossed = Scores()
    for stage, fold in enumerate(folds, start=1):
        # What is left of a tiny cohort may be too little to train on. Its model then has fewer scores.
        with suppress(ml.InputError):
            crossed.update(score_model(fit(fold.train, stage), fold))
    scores, basis = (held_out, "reserved") if can_spare else (crossed, "cross-validated")
    summary = {"protocol": "enrolment", "basis": basis, **scores.summary()} if scores.per_person else None
    verdict = promotion.judge(models, cohort, request.promote, model, split)
    if replaces:
        verdict = replace(verdict, reason=f"It replaces version {replaces}, which was withdrawn.")
    version = ModelVersion.holding(model, cohort_key=cohort.key, people=len(split.train), scores=summary)

    def commit(db: Session) -> dict[str, Any]:
        locked = cohorts.get(db, cohort.id, "exclusive")
        data.require_unchanged(db)
        newest = db.scalar(select(func.max(ModelVersion.version)).filter_by(cohort_key=locked.key))
        version.version = (newest or 0) + 1
        db.add(version)
        db.flush()
        db.add_all(TrainedOn(version_key=version.key, person_key=int(person)) for person in split.train.people)
        final = verdict
        expected = cohort.live_version if request.promote == "if_better" else stand_in
        overtaken = expected not in (None, locked.live_version)
        if verdict.promoted and (overtaken or locked.alias_revision != alias_revision):
            final = replace(
                verdict, promoted=False, reason="Live was changed while this version trained, so it was left alone."
            )
        version.promotion = asdict(final)
        if final.promoted:
            service.make_live(db, locked, version.version)
        return {"version": version.version, "method": model.name, "scores": summary, **vars(final)}

    return commit
