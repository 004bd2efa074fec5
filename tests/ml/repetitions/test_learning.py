import numpy as np

import kinetune_ml as ml
from kinetune_ml.repetitions.learning import count_repetitions
from tests.support.sessions import LAYOUT, RATE_HZ, made_up_set


def test_19_in_20_sets_are_counted_to_within_one_through_pauses_and_slowing():
    rng, errors = np.random.default_rng(7), []
    for exercise in range(80):
        repetitions = int(rng.integers(3, 31))
        samples = made_up_set(exercise, repetitions, rng.uniform(1, 10), rng, pauses=0.15, slowing=rng.uniform(1, 1.5))
        errors.append(abs((count_repetitions(ml.Signal.of(samples, rate_hz=RATE_HZ), LAYOUT) or 0) - repetitions))
    assert np.mean(np.less_equal(errors, 1)) >= 0.95
