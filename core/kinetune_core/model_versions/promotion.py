"""Whether a newly trained version should replace `live`."""

from dataclasses import dataclass, replace
from statistics import fmean

from sqlalchemy import func, select

from kinetune_core.model_cache import ModelCache
from kinetune_core.model_versions import service
from kinetune_core.tables import Cohort, ModelVersion, TrainedOn
from kinetune_ml.evaluation.folds import Fold, score_model
from kinetune_ml.evaluation.scores import Scores

#: With fewer people than this, a difference in scores says more about them than about the models.
LEAST_PEOPLE = 3


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    #: Both versions' scores under the `enrolment` protocol, where they were compared.
    evidence: dict[str, float] | None = None


def judge(models: ModelCache, cohort: Cohort, policy: str, candidate: Scores, split: Fold) -> Verdict:
    """Under `if_better`, compare with `live` on the reserved people whom neither was trained on."""
    if policy != "if_better":
        return Verdict(policy == "always", f"The request said promote={policy}.")
    with models.database.read() as db:
        if not db.scalar(select(func.max(ModelVersion.version)).filter_by(cohort_key=cohort.key)):
            return Verdict(True, "It is the cohort's first trained version.")
        live = service.get(db, cohort, cohort.live_version)
        seen = db.scalars(select(TrainedOn.person_key).filter_by(version_key=live.key)).all()
    incumbent = score_model(models.version(live.key), replace(split, test=split.test.without(map(str, seen))))
    people = candidate.per_person.keys() & incumbent.per_person.keys()
    if len(people) < LEAST_PEOPLE:
        return Verdict(
            False,
            f"Too few people are unseen by both this version and live to compare them ({len(people)} of the "
            f"{LEAST_PEOPLE} needed), so live was kept. Set the alias to promote it anyway.",
        )
    new, old = (fmean(scores.per_person[person] for person in people) for scores in (candidate, incumbent))
    evidence = {"people": len(people), "candidate": new, "live": old, "live_version": live.version}
    return Verdict(new > old, f"On {len(people)} reserved people it scored {new:.1%}, and live {old:.1%}.", evidence)
