"""Whether a newly trained version should replace `live`."""

from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Any

from sqlalchemy import func, select

from kinetune_core.cohorts.table import Cohort
from kinetune_core.models import versions as service
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.table import ModelVersion, TrainedOn
from kinetune_ml import Model
from kinetune_ml.methods.validation import protocols
from kinetune_ml.methods.validation.folds import Fold, score_model

#: With fewer people than this, a difference in scores says more about them than about the models.
LEAST_PEOPLE = 3
_FAR_WORSE = 0.15


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    #: Both versions' scores under the `enrolment` protocol, where they were compared.
    evidence: dict[str, float] | None = None


def judge(models: ModelCache, cohort: Cohort, policy: str, candidate: Model[Any], split: Fold) -> Verdict:
    """Under `if_better`, compare with `live` on the reserved people whom neither was trained on.

    The candidate must lead by more than the standard error of the lead.
    """
    if policy != "if_better":
        return Verdict(policy == "always", f"The request said promote={policy}.")
    with models.database.read() as db:
        if not db.scalar(select(func.max(ModelVersion.version)).filter_by(cohort_key=cohort.key)):
            return Verdict(True, "It is the cohort's first trained version.")
        live = service.get(db, cohort, cohort.live_version)
        seen = db.scalars(select(TrainedOn.person_key).filter_by(version_key=live.key)).all()
    incumbent, unseen = models.version(live.key), replace(split, test=split.test.without(map(str, seen)))
    new, old = (score_model(each, unseen).per_person for each in (candidate, incumbent))
    if len(new) < LEAST_PEOPLE:
        return Verdict(
            False,
            f"Too few people are unseen by both this version and live to compare them ({len(new)} of the "
            f"{LEAST_PEOPLE} needed), so live was kept. Set the alias to promote it anyway.",
        )
    gains = [new[person] - old[person] for person in new]
    error = stdev(gains) / len(gains) ** 0.5
    evidence = {"people": len(new), "candidate": fmean(new.values()), "live": fmean(old.values())}
    evidence |= {"live_version": live.version, "standard_error": error}
    reason = f"On {len(new)} reserved people it scored {evidence['candidate']:.1%}, and live {evidence['live']:.1%}."
    if 0 < fmean(gains) <= error:
        reason += " They are too few to tell that from chance, so live was kept."
    elif fmean(gains) > 0 and _has_lost_the_population(candidate, incumbent, unseen):
        return Verdict(False, f"{reason} But without enrolment it does far worse. Check the training labels.", evidence)
    return Verdict(fmean(gains) > error, reason, evidence)


def _has_lost_the_population(candidate: Model[Any], live: Model[Any], unseen: Fold) -> bool:
    """A person's own support can hide the harm of wrong training labels, so this looks without it."""
    if candidate.name != live.name or candidate.needs_support or not (candidate.activities and live.activities):
        return False
    new, old = (score_model(each, unseen, protocols.population).accuracy for each in (candidate, live))
    return new < old - _FAR_WORSE
