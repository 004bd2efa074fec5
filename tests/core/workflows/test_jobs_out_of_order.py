"""A job that was slow never replaces the work of a later one."""

from sqlalchemy import select

from kinetune_core.models.table import StoredPersonalModel
from tests.support.in_process import days_ago
from tests.support.sessions import shown, workout


def test_a_slow_personalisation_does_not_outlive_a_newer_one(cohort):
    ann, finishes = cohort.admit("ann"), []
    for _ in range(2):
        cohort.upload(ann, shown("row"), "support", "row")
        finishes.append(cohort.begin(*cohort.queued("personalise")))
    for finish in reversed(finishes):
        finish()
    assert cohort.rows(select(StoredPersonalModel.support_revision)) == [2]


def test_a_slow_analysis_does_not_replace_a_later_one(cohort):
    ann, finishes = cohort.admit("ann", ["squat", "row"]), []
    for hour, done in ((9, ("squat", 7)), (10, ("row", 9))):
        session = cohort.upload(ann, workout(done), session="s", started_at=days_ago(1, hour))
        finishes.append(cohort.begin(*cohort.queued("analyse")))
    for finish in reversed(finishes):
        finish()
    assert cohort.sets(ann, session) == [("squat", 7), ("row", 9)]
