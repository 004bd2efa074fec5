import numpy as np
import pytest

import kinetune_ml as ml
from tests.support.people import ACTIVITIES, made_up_population, movement

POPULATION = made_up_population()
SUPPORT = {activity: movement(activity, 50, 13) for activity in ACTIVITIES[:3]}


@pytest.mark.parametrize("shifts", [1, 12])
def test_an_explanations_alignment_adds_up_to_its_distance(shifts):
    personal = ml.train(POPULATION, "dtw", shifts=shifts, band=3).personalise(SUPPORT)
    for explanation in personal.explain(movement("lunge", 50, 11, take=1)):
        own, others = explanation.alignment.T
        along = np.linalg.norm(explanation.window[own] - explanation.template.samples[others])
        assert along * len(explanation.window) / (np.ptp(own) + 1) == pytest.approx(explanation.distance, rel=1e-4)
        assert explanation.template.activity == "lunge"


def test_cross_validation_chooses_the_band_that_the_data_needs():
    """The two activities differ only in when their bump comes, which a wide band warps away."""
    rng, layout = np.random.default_rng(0), ml.Layout(sensor=ml.MotionSensor(rate_hz=10), window_s=4, hop_s=4)

    def bumps(centre):
        return np.exp(-((np.arange(400) % 40 - centre) ** 2) / 4)[:, None] + rng.normal(0, 0.2, (400, 3))

    population = ml.Population.from_signals({p: {"early": bumps(17), "late": bumps(21)} for p in "abc"}, layout)
    assert ml.train(population, "dtw", band="40/0").details["band"] == 0


def test_the_numbers_of_templates_and_of_clustered_windows_are_capped():
    assert ml.train(POPULATION, "dtw", cut=0.01, max_templates=10).details["templates"] == 10
    assert ml.train(POPULATION, "dtw", cut=0.01, max_clustered=4).details["templates"] == 12
