from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import kinetune_ml as ml
from kinetune_ml.methods.validation import protocols
from kinetune_ml.methods.validation.folds import make_folds
from kinetune_ml.methods.validation.scores import Scores
from tests.support.people import TWO_DEVICES, made_up_population

RNG = np.random.default_rng(0)


def numbered(layout, lengths, visits=None):
    """A person whose every sample is another number. Recordings take turns between two activities."""
    recordings, first = [], 0
    for index, length in enumerate(lengths):
        samples = np.tile(np.arange(first, first + length)[:, None], layout.sensor.width)
        visit = visits[index] if visits else 0
        recordings.append(ml.Recording("p", "ab"[index % 2], ml.Signal.of(samples, rate_hz=10), visit))
        first += length
    return ml.label_windows(recordings, layout)


@given(
    lengths=st.lists(st.integers(51, 400), min_size=1, max_size=6),
    window_s=st.floats(1, 5.1),
    hop_s=st.floats(0.3, 6),
    shots=st.integers(1, 8),
)
def test_enrolment_queries_are_exactly_the_windows_that_share_no_sample_with_the_support(
    lengths, window_s, hop_s, shots
):
    layout = ml.Layout(sensor=ml.MotionSensor(rate_hz=10), window_s=window_s, hop_s=hop_s)
    own = numbered(layout, lengths)
    split = protocols.enrolment(own, layout, shots, RNG)
    apart = ~np.isin(own.values, split.support.values).any(axis=(1, 2))
    np.testing.assert_array_equal(split.queries.values, own.values[apart])
    for activity in own.activities:
        first = own.values[own.activity == activity][:shots]
        np.testing.assert_array_equal(split.support.values[split.support.activity == activity], first)


def test_a_person_who_came_back_is_queried_on_the_later_visit_alone():
    layout = ml.Layout(sensor=ml.MotionSensor(rate_hz=10))
    split = protocols.enrolment(numbered(layout, [300] * 4, visits=[1, 1, 2, 2]), layout, 5, RNG)
    assert (set(split.support.visit), set(split.queries.visit), len(split.queries)) == ({1}, {2}, 26)


def test_under_paper_an_activity_of_few_windows_goes_whole_into_the_support():
    layout = ml.Layout(sensor=ml.MotionSensor(rate_hz=10))
    split = protocols.paper(numbered(layout, [300, 110]), layout, 5, RNG)
    assert (Counter(split.support.activity), Counter(split.queries.activity)) == ({"a": 5, "b": 4}, {"a": 8})


def test_reworn_turns_each_recording_and_placement_by_30_degrees():
    layout = ml.Layout(sensor=ml.MotionSensor(channels=TWO_DEVICES, rate_hz=10))
    signals = {activity: RNG.normal(size=(300, 9)) for activity in "ab"}
    own = ml.Population.from_signals({"p": signals}, layout).load("p")
    before, after = (each(own, layout, 2, RNG) for each in (protocols.enrolment, protocols.reworn))
    np.testing.assert_array_equal(after.support.values, before.support.values)
    turns = []
    for activity in "ab":
        rows = [each.queries.values[each.queries.activity == activity].reshape(-1, 9) for each in (before, after)]
        turn = np.linalg.lstsq(*rows)[0]
        wrist, gyroscope, ankle = (turn[at : at + 3, at : at + 3] for at in (0, 3, 6))
        np.testing.assert_allclose(wrist, gyroscope, atol=1e-5)
        turns += [wrist, ankle]
    np.testing.assert_allclose(np.degrees(np.arccos((np.trace(turns, axis1=1, axis2=2) - 1) / 2)), 30, atol=0.01)
    assert len({round(float(turn[0, 1]), 4) for turn in turns}) == 4


def test_folds_take_every_fifth_person_in_order():
    folds = make_folds(made_up_population(people=12, seconds=5), 5)
    assert [fold.test.people for fold in folds[:3]] == [("0", "5", "10"), ("1", "6", "11"), ("2", "7")]


def test_accuracy_is_balanced_over_activities_then_people():
    scores = Scores()
    scores.add("ann", "aaaaaaaaab", "aaaaaaaaaa")
    scores.add("bob", "ab", "ab")
    assert (scores.accuracy, scores.window_accuracy) == (0.75, 11 / 12)
    assert scores.summary()["confusion"] == [[10, 0], [1, 1]]
