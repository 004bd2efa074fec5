import numpy as np
import pytest

import kinetune_ml as ml
from tests.support.sessions import PLANK, RATE_HZ, STANDING, enrolled, entered_hold, rest, shown, walking, workout

SITTING = np.array([0.1, 0.1, -1])


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    return enrolled(plank=entered_hold(10, rng), walking=walking(20, rng))


def test_each_kind_is_found_at_enrolment(mixed):
    assert mixed.kinds == dict.fromkeys(("squat", "lunge", "row"), "repeated") | {
        "plank": "held",
        "walking": "continuous",
    }


@pytest.mark.parametrize("seconds", [5, 30])
def test_a_hold_has_a_duration_and_no_count(mixed, seconds):
    [bout] = ml.analyse(mixed, entered_hold(seconds, np.random.default_rng(1))).bouts
    assert (bout.activity, bout.repetitions, bout.tempo_s) == ("plank", None, None)
    assert bout.end_s - bout.start_s == pytest.approx(seconds, abs=1.2)


def test_a_hold_that_is_entered_and_left_in_another_way_is_not_credited(mixed):
    assert ml.analyse(mixed, entered_hold(20, np.random.default_rng(1), start=SITTING)).bouts == []


@pytest.mark.parametrize("seconds", [20, 600])
def test_rest_in_the_posture_of_a_hold_is_no_set(mixed, seconds):
    session = ml.analyse(mixed, rest(seconds, PLANK, np.random.default_rng(1)))
    assert (session.bouts, session.unsure) == ([], [])


def test_a_continuous_exercise_is_one_bout_with_no_count(mixed):
    rng = np.random.default_rng(1)
    samples = np.concatenate([rest(8, STANDING, rng), walking(70, rng), rest(8, STANDING, rng)])
    [bout] = ml.analyse(mixed, samples).bouts
    assert (bout.activity, bout.repetitions) == ("walking", None)
    assert (bout.start_s, bout.end_s) == pytest.approx((8, 78), abs=3)


def test_a_kind_that_is_given_wins():
    rng = np.random.default_rng(0)
    personal = enrolled({"row": "continuous", "walking": "repeated"}, walking=walking(20, rng))
    [row] = ml.analyse(personal, workout(("row", 12))).bouts
    [strides] = ml.analyse(personal, walking(30, rng)).bouts
    assert (row.activity, row.repetitions) == ("row", None)
    assert (strides.activity, strides.repetitions) == ("walking", pytest.approx(30, abs=2))


def test_a_kind_that_does_not_exist_is_refused():
    with pytest.raises(ml.InputError, match="repeated, held, continuous"):
        enrolled({"row": "isometric"})


def test_a_repeated_exercise_never_gives_a_bout_without_a_count(personal):
    rng = np.random.default_rng(0)
    in_its_postures = np.concatenate([rest(15, row, rng) for row in shown("row")[: 2 * RATE_HZ : 20]])
    session = ml.analyse(personal, in_its_postures)
    assert (session.bouts, session.unsure) == ([], [])
