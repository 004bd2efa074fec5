from dataclasses import replace

import pytest
from sqlalchemy import select

import kinetune_ml as ml
from kinetune_core.models import promotion
from kinetune_core.models.table import ModelVersion, TrainedOn
from kinetune_core.people.table import Person
from kinetune_core.workflows import rollout
from kinetune_ml.methods.validation.folds import Fold
from kinetune_ml.methods.validation.scores import Scores
from tests.support.people import made_up_population

POPULATION = made_up_population(people=6, activities=2, seconds=25)
SPLIT = Fold.testing(("1", "2", "3"), POPULATION)


@pytest.mark.parametrize(
    ("gains", "is_promoted", "words"),
    [
        ([0.1, 0.1], False, "Too few people"),
        ([0.05, 0.06, 0.04], True, "scored 85.0%, and live 80.0%"),
        ([0.1, -0.08, 0.01], False, "tell that from chance"),
        ([0, 0, 0], False, "scored 80.0%, and live 80.0%"),
        ([-0.05, -0.06, -0.04], False, "scored 75.0%"),
    ],
)
def test_a_candidate_must_lead_by_more_than_the_standard_error(gains, is_promoted, words):
    candidate = {str(person): 0.8 + gain for person, gain in enumerate(gains)}
    verdict = promotion.compare(candidate, dict.fromkeys(candidate, 0.8), live_version=4)
    assert (verdict.promoted, words in verdict.reason) == (is_promoted, True)


@pytest.fixture(scope="module")
def candidate():
    return ml.train(SPLIT.train, "features", calibrate=False)


def judge(cohort, policy, candidate):
    return promotion.judge(cohort.database, cohort.backend.caches.models, cohort.row(), policy, candidate, SPLIT)


@pytest.fixture
def live(cohort, candidate):
    version = ModelVersion.holding(replace(candidate, seed=1), cohort_key=cohort.key, version=1, people=3)
    cohort.do(lambda work: work.db.add(version))
    cohort.do(rollout.set_live, cohort.id, 1)
    return version


@pytest.mark.parametrize(("policy", "is_promoted"), [("always", True), ("never", False), ("if_better", True)])
def test_a_cohorts_first_version_is_not_compared(cohort, candidate, policy, is_promoted):
    verdict = judge(cohort, policy, candidate)
    assert (verdict.promoted, verdict.evidence) == (is_promoted, None)


def test_people_that_live_was_trained_on_are_left_out_of_the_comparison(cohort, candidate, live):
    cohort.admit("ann")
    [person_key] = cohort.rows(select(Person.key))
    cohort.do(lambda work: work.db.add(TrainedOn(version_key=live.key, person_key=person_key)))
    assert "2 of the 3 needed" in judge(cohort, "if_better", candidate).reason


@pytest.mark.parametrize(("without_support", "is_promoted"), [(0.7, True), (0.5, False)])
def test_a_lead_that_hides_a_far_worse_population_model_is_not_enough(
    cohort, candidate, live, monkeypatch, without_support, is_promoted
):
    def score_model(model, fold, protocol=None):
        accuracy = 0.8 if model is not candidate else without_support if protocol else 0.9
        return Scores(dict.fromkeys(fold.test.people, accuracy))

    monkeypatch.setattr(promotion, "score_model", score_model)
    verdict = judge(cohort, "if_better", candidate)
    assert (verdict.promoted, "Check the training labels" in verdict.reason) == (is_promoted, not is_promoted)
    assert (verdict.evidence.people, verdict.evidence.live_version) == (3, 1)
