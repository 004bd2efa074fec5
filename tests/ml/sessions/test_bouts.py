import numpy as np
import pytest

import kinetune_ml as ml
from tests.support.people import SENSORS, pressures, two_devices
from tests.support.sessions import GYM, assembled, made_up_set, matches, other_movement, rest


def test_sets_are_found_among_rest_and_other_movement(personal):
    rng = np.random.default_rng(1)
    plan = [("squat", 10), ("squat", 3), ("row", 25), ("lunge", 12), ("row", 6)]
    samples, truths = assembled([(name, made_up_set(GYM[name], n, 2, rng, pauses=0.1), n) for name, n in plan], rng)
    session = ml.analyse(personal, samples)
    found = [(bout.activity, pytest.approx(bout.repetitions, abs=1)) for _, bout in matches(session.bouts, truths)]
    assert found == plan
    assert [bout.tempo_s for bout in session.bouts] == pytest.approx([2] * 5, abs=0.2)
    assert session.unknown


def test_rest_and_unknown_movement_are_told_apart(personal):
    rng = np.random.default_rng(2)
    session = ml.analyse(personal, np.concatenate([rest(20, [1, 0, 0], rng), other_movement(20, rng)]))
    assert session.bouts == []
    np.testing.assert_allclose(session.unknown, [(20, 40)], atol=1)


def test_several_devices_and_a_gyroscope_are_one_sensor():
    model = ml.train(ml.Population.from_signals({}, ml.Layout(sensor=SENSORS["two devices"][0])))
    personal = model.personalise({each: two_devices(each) for each in ("squat", "row")})
    bouts = ml.analyse(personal, np.concatenate([two_devices(each, take=1) for each in ("row", "squat")])).bouts
    assert [bout.activity for bout in bouts] == ["row", "squat"]


def test_frames_have_bouts_too():
    layout = ml.Layout(sensor=ml.FrameSensor(shape=(32, 16), rate_hz=2))
    model = ml.train(ml.Population.from_signals({}, layout), "dtw")
    personal = model.personalise({each: pressures(each) for each in ("squat", "row")})
    bouts = ml.analyse(
        personal, np.concatenate([pressures(each, seconds=45, take=1) for each in ("row", "squat")])
    ).bouts
    assert [(bout.activity, bout.repetitions) for bout in bouts] == [
        ("row", pytest.approx(15, abs=1)),
        ("squat", pytest.approx(5, abs=1)),
    ]
