import pytest

from kinetune_core.adherence import dose
from kinetune_core.adherence.schemas import ExerciseWeek, Frequency

MONDAY = 100


@pytest.mark.parametrize(
    ("frequencies", "days_prescribed"),
    [
        ([(5, 0, 999)], [5]),
        ([(7, 104, 999)], [3]),
        ([(3, 0, 101)], [1]),
        ([(2, 0, 102), (6, 103, 999)], [4]),
        ([(7, 0, 99), (7, 107, 999)], []),
    ],
)
def test_a_prescription_asks_for_its_share_of_the_days_that_it_applied_on(frequencies, days_prescribed):
    week = dose.of_week(MONDAY, [Frequency("squat", *each) for each in frequencies], {})
    assert [each.days_prescribed for each in week] == days_prescribed


def test_only_the_weeks_own_days_count_as_done():
    week = dose.of_week(MONDAY, [Frequency("squat", 7, 0, 999)], {"squat": [99, 100, 106, 107], "row": [101]})
    assert week == [ExerciseWeek("squat", days_prescribed=7, days_done=2)]


def test_extra_days_of_one_exercise_do_not_make_up_for_another():
    assert dose.share_done([ExerciseWeek("squat", 2, 7), ExerciseWeek("row", 6, 0)]) == 0.25
    assert dose.share_done([ExerciseWeek("squat", 0, 1)]) is None
