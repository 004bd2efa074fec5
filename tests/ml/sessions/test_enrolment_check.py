import numpy as np
import pytest

import kinetune_ml as ml
from kinetune_ml.sessions.enrolment_check import check_support
from kinetune_ml.sessions.enrolment_report import SuspectRecording
from tests.support.sessions import GYM, PLANK, RATE_HZ, entered_hold, made_up_set, rest, shown, untrained

RNG = np.random.default_rng(0)
STILL, HOLD = rest(15, PLANK, RNG), entered_hold(10, RNG)


def checked(*files, kinds=None, model=None):
    signals = [
        (name, each if isinstance(each, ml.Signal) else ml.Signal.of(each, rate_hz=RATE_HZ)) for name, each in files
    ]
    recordings = [ml.Recording("", name, signal) for name, signal in signals]
    return check_support((model or untrained()).personalise(recordings, kinds), recordings)


def another(activity):
    return made_up_set(GYM[activity], 9, 2.1, np.random.default_rng(9))


def test_it_says_what_it_understood_of_each_recording():
    check = checked(("squat", another("squat")), ("plank", HOLD))
    squat, plank = check.readings
    assert (squat.kind, squat.repetitions, squat.tempo_s) == ("repeated", 9, pytest.approx(2.1, abs=0.15))
    assert (plank.kind, plank.held_s) == ("held", pytest.approx(10, abs=1.2))
    assert (check.doubts, check.unusable, check.hard_to_tell_apart) == ([], [], [])


def test_a_still_recording_is_not_enough_unless_the_exercise_is_a_hold():
    files = ("squat", shown("squat")), ("row", STILL)
    assert (checked(*files).unusable, checked(*files).doubts) == (["row"], [SuspectRecording(1)])
    assert checked(*files, kinds={"row": "held"}).unusable == []


def test_the_still_recording_stays_the_doubted_one_when_the_right_one_is_added():
    check = checked(("squat", shown("squat")), ("row", STILL), ("row", shown("row")))
    assert (check.doubts, check.unusable) == ([SuspectRecording(1)], [])


def test_two_files_of_one_movement_under_two_names_are_doubted():
    check = checked(("squat", shown("squat")), ("lunge", shown("lunge")), ("row", another("squat")))
    assert SuspectRecording(2, "squat") in check.doubts
    assert check.hard_to_tell_apart == [("row", "squat")]


def test_the_wrong_file_is_the_doubted_one_when_the_right_one_is_added():
    check = checked(("squat", shown("squat")), ("row", another("squat")), ("row", shown("row")))
    assert check.doubts == [SuspectRecording(1, "squat")]


@pytest.fixture(scope="module")
def patient(spar):
    """A model of nine of SPAR's people, and the tenth's recordings."""
    signals = {each.activity: each.signal.between(0, 20) for each in spar.recordings if each.person == "1"}
    return ml.train(spar.population().without(["1"])), signals


def test_a_file_of_one_of_the_populations_other_exercises_is_named(patient):
    model, signals = patient
    check = checked(("pendulum", signals["pendulum"]), ("upright row", signals["trapezius extension"]), model=model)
    assert check.doubts == [SuspectRecording(1, "trapezius extension")]


def test_a_near_twin_that_is_not_enrolled_is_warned_of(patient):
    model, signals = patient
    check = checked(*((name, signals[name]) for name in ("pendulum", "abduction")), model=model)
    assert (check.doubts, check.near_twins) == ([], [("abduction", "forward elevation")])
