"""Sessions that overlap, on a real database."""

from datetime import UTC, datetime, time, timedelta

import numpy as np
import pytest

from kinetune_core.access.caller import OPERATOR
from kinetune_core.recordings.schemas import RecordingUpdate
from kinetune_core.workflows import recordings
from tests.support.in_process import days_ago
from tests.support.sessions import other_movement, workout

NOON = days_ago(2)
DAY_ALONE = datetime.combine(NOON.date(), time())
SQUATS = workout(("squat", 10))


@pytest.fixture
def ann(cohort):
    return cohort.admit("ann", ["squat", "row"])


def credited(cohort, person):
    cohort.run_jobs()
    return {each.activity: each.sets for each in cohort.day(person, NOON).exercises}


def test_midnight_is_a_time_like_any_other_when_it_has_a_zone(cohort, ann):
    for seed in (0, 1):
        started_at = DAY_ALONE.replace(tzinfo=UTC) + timedelta(seconds=seed)
        cohort.upload(ann, workout(("squat", 10), seed=seed), started_at=started_at)
    assert credited(cohort, ann) == {"squat": [10]}


def test_a_session_with_only_a_day_overlaps_its_own_copy_and_nothing_else(cohort, ann):
    rows = np.resize(workout(("row", 8)), SQUATS.shape)
    for samples, started_at in ((SQUATS, NOON), (SQUATS, DAY_ALONE), (rows, DAY_ALONE)):
        cohort.upload(ann, samples, started_at=started_at)
    assert credited(cohort, ann) == {"row": [8], "squat": [10]}


def test_a_session_with_only_a_day_keeps_that_day_in_another_time_zone(cohort, ann):
    cohort.upload(ann, SQUATS, started_at=DAY_ALONE)
    cohort.update(ann, time_zone="America/New_York")
    assert credited(cohort, ann) == {"squat": [10]}


def test_a_clinicians_word_on_one_copy_holds_for_the_other(cohort, ann):
    first, second = (cohort.upload(ann, SQUATS, started_at=NOON) for _ in range(2))
    assert credited(cohort, ann) == {"squat": [10]}
    cohort.correct(ann, first, 5, 27, None, None)
    assert credited(cohort, ann) == {}
    assert [each.left_out_of for each in cohort.day(ann, NOON).overlaps] == [second]
    cohort.correct(ann, second, 5, 27, "row", 9)
    assert credited(cohort, ann) == {"row": [9]}


def test_a_date_that_a_clinician_gave_stays_on_its_sample_when_an_earlier_chunk_arrives(cohort, ann):
    phone = cohort.upload(ann, SQUATS, session="s", started_at=days_ago(5))
    cohort.do(recordings.update_recording, OPERATOR, ann, phone, RecordingUpdate(started_at=NOON))
    cohort.upload(ann, workout(("squat", 10), seed=1), started_at=NOON)
    cohort.upload(ann, workout(("row", 7)), session="s", started_at=days_ago(5) - timedelta(seconds=60))
    assert credited(cohort, ann) == {"row": [7], "squat": [10]}


def test_unknown_movement_counts_once_and_not_where_another_session_has_a_set(cohort, ann):
    fidgeting = other_movement(40, np.random.default_rng(2))
    _, second = (cohort.upload(ann, fidgeting, started_at=NOON) for _ in range(2))
    cohort.run_jobs()
    assert cohort.day(ann, NOON).unknown_s == pytest.approx(40, abs=1)
    cohort.correct(ann, second, 0, 25, "row")
    assert cohort.day(ann, NOON).unknown_s == pytest.approx(15, abs=1)


def test_the_list_agrees_with_the_calendar_on_sessions_that_have_no_result(cohort):
    awaited, fragmented = cohort.admit("awaited"), cohort.admit("fragmented", ["squat"])
    for person in (awaited, fragmented):
        cohort.prescribe(person, "squat", repetitions=9, days_per_week=1, starts_on=days_ago(20).date())
    cohort.upload(awaited, SQUATS, started_at=NOON)
    for later_s in range(0, 60, 10):
        cohort.upload(fragmented, SQUATS[:150], session="s", started_at=NOON + timedelta(seconds=later_s))
    cohort.run_jobs()
    assert [cohort.day(each, NOON).status for each in (awaited, fragmented)] == ["pending", "failed"]
    concerns = {person: each.concerns for person, each in cohort.standings().items()}
    assert concerns == {"awaited": [], "fragmented": ["analysis_failed"]}


def test_a_person_with_no_list_is_not_enrolled_while_a_prescribed_exercise_has_no_support(cohort, ann):
    assert cohort.standings()["ann"].enrolled
    cohort.prescribe(ann, "lunge", repetitions=9)
    assert not cohort.standings()["ann"].enrolled
