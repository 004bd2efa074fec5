import tracemalloc
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kinetune_ml as ml
from tests.support.sessions import GYM, RATE_HZ, assembled, made_up_set, workout

#: About ten minutes. The long set is open at more than one of the times that the tracker settles sets.
PLAN = [("squat", 10), ("row", 25), ("lunge", 12), ("squat", 170), ("row", 6), ("lunge", 8)]


@cache
def long_session(clock):
    """Return the samples, and their times unless the clock is even."""
    rng = np.random.default_rng(3)
    samples, _ = assembled([(name, made_up_set(GYM[name], count, 2, rng), count) for name, count in PLAN], rng)
    if clock == "even":
        return samples, None
    times = 1000 + (np.arange(len(samples)) + rng.uniform(-0.2, 0.2, len(samples))) / RATE_HZ
    kept = (times % 7 > 0.5) & (np.abs(times - 1580) > 3) if clock == "stalling" else np.ones(len(times), bool)
    return samples[kept], times[kept]


def fed(personal, clock, cuts):
    samples, times = long_session(clock)
    tracker = ml.Tracker(personal)
    for first, end in pairwise([0, *cuts, len(samples)]):
        chunk = samples[first:end]
        tracker.feed(chunk if times is None else ml.Signal.of(chunk, timestamps=times[first:end]))
    return vars(tracker.finish())


@pytest.mark.parametrize("clock", ["even", "jittered", "stalling"])
def test_any_chunking_gives_the_same_sets(personal, clock):
    whole, size = fed(personal, clock, []), len(long_session(clock)[0])
    assert [(bout.activity, pytest.approx(bout.repetitions, abs=1)) for bout in whole["bouts"]] == PLAN

    # A chunk with timestamps needs a few rows, to show its rate.
    shortest = 1 if clock == "even" else 5

    @settings(max_examples=12)
    @given(st.sets(st.integers(1, size // shortest - 1), min_size=1, max_size=200))
    def check(cuts):
        assert fed(personal, clock, sorted(shortest * cut for cut in cuts)) == whole

    check()
    assert fed(personal, clock, range(100, size - 100, 100)) == whole


def test_analyse_is_one_feed_and_a_finish(personal):
    analysis = ml.analyse(personal, long_session("even")[0])
    assert {name: getattr(analysis, name) for name in fed(personal, "even", [])} == fed(personal, "even", [])


def test_asking_for_the_sets_so_far_changes_nothing(personal):
    samples, tracker, counts = workout(("row", 12)), ml.Tracker(personal), []
    for chunk in np.array_split(samples, 9):
        tracker.feed(chunk)
        counts.append(sum(bout.repetitions for bout in tracker.so_far().bouts))
    assert counts == sorted(counts)
    assert 0 < counts[4] < counts[-1] == 12
    assert tracker.finish().bouts == ml.analyse(personal, samples).bouts


def test_memory_does_not_grow_with_the_length_of_a_session(personal):
    two_minutes = np.resize(workout(("row", 12), ("squat", 10)), (120 * RATE_HZ, 3))

    def peak_bytes(chunks):
        tracker = ml.Tracker(personal)
        tracemalloc.start()
        for _ in range(chunks):
            tracker.feed(two_minutes)
        assert len(tracker.finish().bouts) >= 2 * chunks
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert peak_bytes(30) < 1.3 * peak_bytes(6)


def test_the_caller_may_reuse_its_array(personal):
    samples, tracker, chunk = workout(("row", 12)), ml.Tracker(personal), np.empty((50, 3), np.float32)
    for first in range(0, len(samples) - 50, 50):
        chunk[:] = samples[first : first + 50]
        tracker.feed(chunk)
    assert [bout.repetitions for bout in tracker.finish().bouts] == [12]


def test_a_refused_chunk_changes_nothing(personal):
    samples = workout(("row", 12))
    times, tracker = np.arange(len(samples)) / RATE_HZ, ml.Tracker(personal)
    tracker.feed(ml.Signal.of(samples[:900], timestamps=times[:900]))
    with pytest.raises(ml.InputError, match="in order"):
        tracker.feed(ml.Signal.of(samples[:900], timestamps=times[:900]))
    with pytest.raises(ml.InputError, match="channels"):
        tracker.feed(samples[900:, :2])
    tracker.feed(ml.Signal.of(samples[900:], timestamps=times[900:]))
    assert [bout.repetitions for bout in tracker.finish().bouts] == [12]
    with pytest.raises(ml.InputError, match="has finished"):
        tracker.feed(samples)


def test_a_session_with_no_samples_has_no_sets(personal):
    session = ml.Tracker(personal).finish()
    assert (session.bouts, session.unsure, session.unknown, session.is_patchy) == ([], [], [], False)
