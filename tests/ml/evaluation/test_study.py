import numpy as np
import pytest
from scipy.stats import wilcoxon

import kinetune_ml as ml
from kinetune_ml.evaluation import study
from kinetune_ml.evaluation.results import signed_rank_p
from kinetune_ml.methods.validation.folds import make_folds
from tests.support.methods import QUICK_OPTIONS
from tests.support.people import made_up_population


@pytest.mark.parametrize("method", ml.METHODS)
def test_no_test_persons_data_reaches_training_or_early_stopping(method, monkeypatch):
    """Whatever the test people's data is, the model is the same, to the byte. Ten people leave one to stop on."""
    honest, trained = made_up_population(people=10, seconds=15), []
    monkeypatch.setattr(
        study, "train", lambda *given, **options: trained.append(ml.train(*given, **options)) or trained[-1]
    )

    def with_other_data_for(changed):
        def load(person):
            own = honest.load(person)
            return own[np.arange(len(own))[::-2]] if person in changed else own

        population = ml.Population(honest.layout, dict.fromkeys(honest.people, honest.activities), load)
        entrant = study.Entrant(method, QUICK_OPTIONS.get(method, {}))
        study.evaluate(
            population, [entrant], ["paper"], folds=make_folds(population, 5)[:1], shots=[2], curves=bool(changed)
        )
        return trained[-1].to_bytes()

    untouched = with_other_data_for(())
    assert with_other_data_for(("0", "5")) == untouched
    assert with_other_data_for(("1", "2")) != untouched


def test_significance_pairs_by_person():
    rng = np.random.default_rng(0)
    first, second = rng.uniform(size=(2, 12))
    shuffled = {str(person): second[person] for person in rng.permutation(12)}
    by_person = {str(person): accuracy for person, accuracy in enumerate(first)}
    assert signed_rank_p(by_person, shuffled) == pytest.approx(wilcoxon(first, second).pvalue)
    assert signed_rank_p(shuffled, shuffled) == 1


def test_sweeps_retrain_only_the_methods_that_train_on_tasks():
    methods = ["matching:epochs=1,hidden=8", "supervised:epochs=1,hidden=8"]
    results = study.evaluate(made_up_population(people=4), methods, folds=2, shots=[1, 3], queries=[2, 4])
    assert [(run.shots, run.queries) for run in results.runs] == [(1, 2), (1, 4), (3, 2), (3, 4), (1, None), (3, None)]
    assert len(results.comparisons()) == 6


def test_under_population_every_window_is_scored_with_or_without_need_of_support():
    population = made_up_population(people=4)
    methods = [study.Entrant(name, QUICK_OPTIONS[name]) for name in ("matching", "supervised")]
    for run in study.evaluate(population, methods, ["population"], folds=2).runs:
        assert run.scores.confusion.total() == sum(map(len, population))
        assert run.scores.accuracy > 0.9
