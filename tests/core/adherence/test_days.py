from datetime import UTC, date, datetime

import pytest

from kinetune_core.adherence import days
from kinetune_core.adherence.day_logs import DayLog
from kinetune_core.adherence.overlaps import Finding, TimedSpan
from kinetune_core.adherence.schemas import PrescriptionView

DAY = date(2026, 5, 4)


def asked(activity, sets, repetitions=None, seconds=None):
    dose = {"sets": sets, "repetitions": repetitions, "seconds": seconds, "days_per_week": 7}
    return PrescriptionView(id="", activity=activity, starts_on=DAY, ends_on=None, created_at=datetime.now(UTC), **dose)


def done(activity, repetitions, seconds=20):
    return TimedSpan("r", Finding.CREDITED, 0, seconds, activity, repetitions)


def statuses(prescriptions, **log):
    day = days.judge(DAY, DayLog(**{"has_enough_signal": True} | log), prescriptions)
    return day.status, *(each.status for each in day.exercises)


@pytest.mark.parametrize(
    ("prescription", "sets", "status"),
    [
        (asked("squat", 3, repetitions=10), [done("squat", 9)] * 3, "done"),
        (asked("squat", 3, repetitions=10), [done("squat", 27)], "done"),
        (asked("squat", 3, repetitions=10), [done("squat", 13)] * 2, "partial"),
        (asked("squat", 1, repetitions=10), [done("squat", None, 600)], "partial"),
        (asked("plank", 2, seconds=30), [done("plank", None, 27)] * 2, "done"),
        (asked("plank", 2, seconds=30), [done("plank", 100, 53)], "partial"),
    ],
)
def test_nine_tenths_of_the_days_total_is_enough(prescription, sets, status):
    assert statuses([prescription], sets=sets) == (status, status)


@pytest.mark.parametrize(
    ("log", "if_prescribed", "if_not"),
    [
        ({"has_enough_signal": False}, "no_data", "no_data"),
        ({}, "not_done", "not_prescribed"),
        ({"unknown_s": 9}, "not_done", "not_prescribed"),
        ({"unknown_s": 11}, "unrecognised", "unrecognised"),
        ({"unsure": [done("squat", 10)]}, "unrecognised", "unrecognised"),
        ({"is_pending": True, "unknown_s": 60}, "pending", "pending"),
        ({"failed": ["r"], "unknown_s": 60}, "failed", "failed"),
    ],
)
def test_a_day_without_sets_says_why(log, if_prescribed, if_not):
    assert statuses([asked("squat", 1, 10)], **log) == (if_prescribed, if_prescribed)
    assert statuses([], **log) == (if_not,)


def test_only_prescribed_exercises_decide_the_day():
    row, squat = done("row", 10), done("squat", 10)
    assert statuses([], sets=[row]) == ("not_prescribed", "not_prescribed")
    assert statuses([asked("squat", 1, 10)], sets=[row]) == ("not_done", "not_prescribed", "not_done")
    assert statuses([asked("squat", 1, 10)], sets=[row, squat]) == ("done", "not_prescribed", "done")
    assert statuses([asked("squat", 1, 10), asked("row", 1, 10)], sets=[row]) == ("partial", "done", "not_done")
