import pytest

from kinetune_core.adherence import patient_list
from kinetune_core.adherence.schemas import Frequency, MovedDay, RecentWeeks

TODAY = 1000
DAILY = [Frequency("squat", 7, 900, 2000)]


def concerns(asked=DAILY, done=(), moved=(), last_session_day=TODAY - 1, failed_days=(), pending_days=()):
    recent = RecentWeeks(asked, {"squat": [TODAY - ago for ago in done]}, list(moved))
    days = {"today": TODAY, "last_session_day": last_session_day, "failed_days": failed_days}
    days["unanalysed_days"] = {*failed_days, *pending_days}
    return patient_list.judge(recent, **days, person="ann", is_enrolled=True, shares=False).concerns


@pytest.mark.parametrize(
    ("asked", "is_silent"),
    [
        (DAILY, True),
        ([Frequency("squat", 7, 900, TODAY - 1), Frequency("squat", 5, TODAY, 2000)], True),
        ([Frequency("squat", 7, 900, TODAY - 3), Frequency("row", 7, TODAY - 2, 2000)], True),
        ([Frequency("squat", 7, TODAY - 6, 2000)], False),
        ([Frequency("squat", 7, 900, TODAY - 1)], False),
    ],
)
def test_a_person_is_silent_if_something_was_prescribed_all_week_and_nothing_came(asked, is_silent):
    assert ("silent" in concerns(asked, last_session_day=TODAY - 8)) == is_silent
    assert "silent" not in concerns(asked, last_session_day=TODAY - 7)


def test_a_person_is_behind_under_three_fifths_of_the_seven_days_before_today():
    assert concerns(done=[1, 2, 3, 4, 7]) == []
    assert concerns(done=[0, 1, 2, 3, 4, 8]) == ["behind"]


def test_a_failed_analysis_is_named_and_never_makes_a_person_behind():
    assert concerns(done=[1, 2, 3, 4], failed_days=[TODAY - 5]) == ["analysis_failed"]
    assert concerns(done=[1, 2, 3, 4], pending_days=[TODAY - 5]) == []
    assert concerns(done=[1], failed_days=[TODAY - 5]) == ["behind", "analysis_failed"]


@pytest.mark.parametrize(("recognised_s", "unknown_s", "has_fallen"), [(69, 31, True), (71, 29, False), (1, 20, False)])
def test_recognition_has_fallen_at_twenty_points_down_on_enough_movement(recognised_s, unknown_s, has_fallen):
    moved = MovedDay(TODAY - 10, 90, 10), MovedDay(TODAY - 2, recognised_s, unknown_s)
    assert ("recognised_less" in concerns(moved=moved)) == has_fallen
