"""Whether a newly trained version should replace `live`."""

from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

from sqlalchemy import select

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.database import Database
from kinetune_core.jobs.arguments import PromotionPolicy
from kinetune_core.jobs.results import Comparison, Promotion
from kinetune_core.models import versions
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.table import TrainedOn
from kinetune_ml import Model
from kinetune_ml.methods.validation import protocols
from kinetune_ml.methods.validation.folds import Fold, score_model

#: With fewer people than this, a difference in scores says more about them than about the models.
MIN_PEOPLE = 3
#: Without enrolment, a candidate's accuracy may fall this far below that of `live`.
_MAX_POPULATION_LOSS = 0.15


def judge(
    database: Database, models: ModelCache, cohort: Cohort, policy: PromotionPolicy, candidate: Model[Any], split: Fold
) -> Promotion:
    """Return whether to promote the candidate under a policy, and why.

    Under `if_better`, it is compared with `live` on the reserved people whom neither was trained on.
    """
    if policy != "if_better":
        return Promotion(promoted=policy == "always", reason=f"The request said promote={policy}.")
    with database.read() as db:
        if versions.newest_number(db, cohort) == 0:
            return Promotion(promoted=True, reason="It is the cohort's first trained version.")
        live = versions.get(db, cohort, cohort.live_version)
        seen = db.scalars(select(TrainedOn.person_key).filter_by(version_key=live.key)).all()
    incumbent = models.version(live.key)
    unseen = replace(split, test=split.test.without(map(str, seen)))
    candidate_scores = score_model(candidate, unseen).per_person
    live_scores = score_model(incumbent, unseen).per_person
    verdict = compare(candidate_scores, live_scores, live.version)
    if verdict.promoted and _is_much_worse_without_support(candidate, incumbent, unseen):
        reason = f"{verdict.reason} But without enrolment it does far worse. Check the training labels."
        return Promotion(promoted=False, reason=reason, evidence=verdict.evidence)
    return verdict


def compare(candidate: dict[str, float], live: dict[str, float], live_version: int) -> Promotion:
    """Return the verdict on two models' scores by person. The candidate's mean gain must exceed its standard error."""
    if len(candidate) < MIN_PEOPLE:
        reason = (
            f"Too few people are unseen by both this version and live to compare them ({len(candidate)} of the "
            f"{MIN_PEOPLE} needed), so live was kept. Set the alias to promote it anyway."
        )
        return Promotion(promoted=False, reason=reason)
    gains = [candidate[person] - live[person] for person in candidate]
    evidence = Comparison(
        people=len(gains),
        candidate=fmean(candidate.values()),
        live=fmean(live.values()),
        live_version=live_version,
        standard_error=stdev(gains) / len(gains) ** 0.5,
    )
    reason = f"On {evidence.people} reserved people it scored {evidence.candidate:.1%}, and live {evidence.live:.1%}."
    if 0 < fmean(gains) <= evidence.standard_error:
        reason += " They are too few to tell that from chance, so live was kept."
    return Promotion(promoted=fmean(gains) > evidence.standard_error, reason=reason, evidence=evidence)


def _is_much_worse_without_support(candidate: Model[Any], live: Model[Any], unseen: Fold) -> bool:
    """Return whether the candidate is far less accurate than `live` when neither is personalised.

    A person's own support can hide the harm of wrong training labels.
    """
    if candidate.name != live.name or candidate.needs_support or not (candidate.activities and live.activities):
        return False
    new, old = (score_model(each, unseen, protocols.population).accuracy for each in (candidate, live))
    return new < old - _MAX_POPULATION_LOSS
