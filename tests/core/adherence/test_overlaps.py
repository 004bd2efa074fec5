from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinetune_core.adherence.overlaps import Finding, TimedSpan, counted_once

PHONE = TimedSpan("phone", Finding.CREDITED, 100, 140, "squat", 20)


def watch(start_s, end_s, activity="squat", finding=Finding.CREDITED):
    return TimedSpan("watch", finding, start_s, end_s, activity, (end_s - start_s) // 2)


@pytest.mark.parametrize(
    ("others", "counted"),
    [
        ([watch(100, 140)], [("phone", 20)]),
        ([watch(104, 144)], [("phone", 20)]),
        ([watch(100, 138, "row")], [("phone", 20)]),
        ([watch(100, 118), watch(120, 140)], [("phone", 20)]),
        ([watch(120, 160)], [("phone", 20), ("watch", 10)]),
        ([watch(96, 144)], [("watch", 24)]),
        ([watch(96, 144, finding=Finding.UNSURE)], [("phone", 20)]),
        ([watch(102, 138, finding=Finding.CORRECTED)], [("watch", 18)]),
        ([watch(140, 144)], [("phone", 20), ("watch", 2)]),
    ],
)
def test_a_set_that_two_recordings_hold_counts_once(others, counted):
    sets, repeats = counted_once([PHONE, *others])
    assert [(each.recording, each.repetitions) for each in sets] == counted
    assert bool(repeats) == (others[0].start_s < PHONE.end_s)


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(4, 60)), max_size=8))
def test_no_time_counts_twice_and_a_further_copy_adds_nothing(spans):
    given_sets = [replace(watch(start, start + size), recording=f"r{at}") for at, (start, size) in enumerate(spans)]
    sets, _ = counted_once(given_sets)
    assert all(first.end_s <= second.start_s for first, second in pairwise(sets))
    assert sum(each.seconds for each in sets) >= max((size for _, size in spans), default=0)
    copies = [replace(each, recording=f"copy of {each.recording}") for each in given_sets]
    assert counted_once(given_sets + copies)[0] == sets
