"""Who is credited with what, on SPAR's real shoulder exercises."""

import numpy as np
import pytest

import kinetune_ml as ml
from tests.support.sessions import GYM, RATE_HZ, made_up_set, untrained, workout

ENROLLED_S = 12


def signals_of(spar, person):
    return {each.activity: each.signal for each in spar.recordings if each.person == person}


def credited(personal, signal):
    return {bout.activity for bout in ml.analyse(personal, signal).bouts}


@pytest.mark.parametrize("is_trained", [False, True])
def test_a_programme_of_one_exercise_credits_that_and_not_the_others(spar, is_trained):
    people = spar.population().people[::2]
    model = ml.train(spar.population().without(people)) if is_trained else untrained()
    own, others = [], []
    for person in people:
        signals = signals_of(spar, person)
        rows = signals.pop("upright row")
        personal = model.personalise({"upright row": rows.between(0, ENROLLED_S)})
        own.append(credited(personal, rows.between(ENROLLED_S, rows.duration_s)))
        others += [credited(personal, signal) for signal in signals.values()]
    assert own == [{"upright row"}] * 5
    assert others == [set()] * 30


def reviewed(exercise, activity, seed=5):
    samples = made_up_set(exercise, 10, 2, np.random.default_rng(seed))
    return ml.ReviewedSet(ml.Signal.of(samples, rate_hz=RATE_HZ), activity, 10 if activity else None)


def counts(personal, samples):
    return [(bout.activity, bout.repetitions) for bout in ml.analyse(personal, samples).bouts]


def test_a_corrected_set_teaches_a_new_form_of_the_exercise(personal):
    new_form = made_up_set(40, 12, 2, np.random.default_rng(1))
    taught = personal.taught([reviewed(40, "row")])
    assert (counts(personal, new_form), counts(taught, new_form)) == ([], [("row", 12)])
    assert counts(taught, workout(("row", 9), ("squat", 7))) == [("row", 9), ("squat", 7)]


def test_a_dismissed_set_is_not_credited_again_and_the_exercise_still_is(personal):
    def smaller(seed):
        samples = made_up_set(GYM["row"], 10, 1.5, np.random.default_rng(seed))
        return samples[0] + 0.75 * (samples - samples[0])

    taught = personal.taught([ml.ReviewedSet(ml.Signal.of(smaller(1), rate_hz=RATE_HZ), None)])
    assert (counts(personal, smaller(2)), counts(taught, smaller(2))) == ([("row", 10)], [])
    assert counts(taught, workout(("row", 9))) == [("row", 9)]


def test_a_personal_model_keeps_its_examples_when_it_is_saved(personal):
    taught, samples = personal.taught([reviewed(40, "row")]), workout(("row", 9), ("squat", 7))
    loaded = personal.model.load_personal(taught.to_bytes())
    assert ml.analyse(loaded, samples).bouts == ml.analyse(taught, samples).bouts
    assert counts(loaded, made_up_set(40, 12, 2, np.random.default_rng(1))) == [("row", 12)]


def test_a_model_of_windows_alone_predicts_and_says_why_it_cannot_analyse():
    model, samples = untrained(), workout(("row", 9))
    recording = ml.Recording("", "row", ml.Signal.of(samples, rate_hz=RATE_HZ))
    adapted = model.adapt(ml.label_windows([recording], model.layout))
    assert ("row" in adapted.predict(samples).labels, adapted.can_analyse) == (True, False)
    with pytest.raises(ml.InputError, match="Personalise again"):
        ml.analyse(adapted, samples)
