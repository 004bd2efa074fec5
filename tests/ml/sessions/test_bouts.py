import numpy as np
import pytest

import kinetune_ml as ml
from kinetune_ml.sessions.learning import count_repetitions
from tests.support.people import pressures
from tests.support.sessions import GYM, RATE_HZ, assembled, made_up_set, matches, other_movement, rest, shown, workout

LAYOUT = ml.Layout(sensor=ml.MotionSensor(rate_hz=RATE_HZ))
PLANK = np.array([0.1, -1, 0.1])


def hold(seconds, rng):
    return PLANK + rng.normal(0, 0.012, (seconds * RATE_HZ, 3))


def enrolled(**more):
    return ml.train(ml.Population.from_signals({}, LAYOUT)).personalise({each: shown(each) for each in GYM} | more)


@pytest.fixture(scope="module")
def personal():
    return enrolled()


def test_19_in_20_sets_are_counted_to_within_one_through_pauses_and_slowing():
    rng, errors = np.random.default_rng(7), []
    for exercise in range(80):
        repetitions = int(rng.integers(3, 31))
        samples = made_up_set(exercise, repetitions, rng.uniform(1, 10), rng, pauses=0.15, slowing=rng.uniform(1, 1.5))
        errors.append(abs((count_repetitions(ml.Signal.of(samples, rate_hz=RATE_HZ), LAYOUT) or 0) - repetitions))
    assert np.mean(np.less_equal(errors, 1)) >= 0.95


def test_sets_are_found_among_rest_and_other_movement(personal):
    rng = np.random.default_rng(1)
    plan = [("squat", 10), ("squat", 3), ("row", 25), ("lunge", 12), ("row", 6)]
    samples, truths = assembled([(name, made_up_set(GYM[name], n, 2, rng, pauses=0.1), n) for name, n in plan], rng)
    session = ml.analyse(personal, samples)
    found = [(bout.activity, pytest.approx(bout.repetitions, abs=1)) for _, bout in matches(session.bouts, truths)]
    assert found == plan
    assert [bout.tempo_s for bout in session.bouts] == pytest.approx([2] * 5, abs=0.2)
    assert session.unknown


def test_a_hold_has_a_duration_and_no_count():
    rng = np.random.default_rng(0)
    personal = enrolled(plank=hold(13, rng))
    [bout] = ml.analyse(
        personal, np.concatenate([rest(10, [1, 0, 0], rng), hold(30, rng), rest(9, [1, 0, 0], rng)])
    ).bouts
    assert (bout.activity, bout.repetitions, bout.tempo_s) == ("plank", None, None)
    assert (bout.start_s, bout.end_s) == pytest.approx((10, 40), abs=2)


def test_rest_and_unknown_movement_are_told_apart(personal):
    rng = np.random.default_rng(2)
    session = ml.analyse(personal, np.concatenate([rest(20, [1, 0, 0], rng), other_movement(20, rng)]))
    assert session.bouts == []
    np.testing.assert_allclose(session.unknown, [(20, 40)], atol=1)


def test_no_bout_spans_a_gap(personal):
    samples = workout(("row", 20))
    times = np.arange(len(samples)) / RATE_HZ
    first, second = ml.analyse(personal, ml.Signal.of(samples, timestamps=times + 2 * (times > 26))).bouts
    assert first.end_s <= 26.1 < 28 <= second.start_s
    assert first.repetitions + second.repetitions == pytest.approx(20, abs=1)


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
