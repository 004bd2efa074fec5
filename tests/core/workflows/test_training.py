"""What may happen while a version trains, and when one is withdrawn."""

from datetime import timedelta

import pytest
from sqlalchemy import select, update

from kinetune_core.access.caller import OPERATOR
from kinetune_core.db.columns import now
from kinetune_core.jobs.schemas import Outdated
from kinetune_core.models.table import ModelVersion
from kinetune_core.recordings.table import Recording
from kinetune_core.workflows import recordings, retention, review, rollout
from tests.support.in_process import LocalCohort
from tests.support.sessions import shown, workout


@pytest.fixture
def cohort(database):
    return LocalCohort(database, keep_signal_days=30)


@pytest.fixture
def ann(cohort):
    return cohort.admit("ann", ["squat", "row"], share_for_training=True)


def begin_training(cohort, **request):
    return cohort.begin(cohort.ask_for_training(**{"method": "dtw"} | request))


def withdrawn(cohort):
    return cohort.rows(select(ModelVersion.version).filter_by(withdrawn=True))


def test_a_training_does_not_commit_once_consent_is_withdrawn(cohort, ann):
    finish = begin_training(cohort)
    cohort.update(ann, share_for_training=False)
    with pytest.raises(Outdated):
        finish()


def test_a_training_does_not_undo_a_rollback_made_while_it_ran(cohort, ann):
    for _ in range(2):
        begin_training(cohort, promote="always")()
    finish = begin_training(cohort, promote="always")
    cohort.do(rollout.set_live, cohort.id, 1)
    assert (finish().promoted, cohort.row().live_version) == (False, 1)


def test_a_version_that_was_judged_against_one_live_does_not_displace_another(cohort, ann):
    finish = begin_training(cohort, promote="if_better")
    begin_training(cohort, promote="always")()
    assert (finish().promoted, cohort.row().live_version) == (False, 1)


def test_a_withdrawn_versions_replacement_does_not_displace_one_promoted_since(cohort, ann):
    cohort.admit("bob", ["squat", "row"], share_for_training=True)
    begin_training(cohort)()
    cohort.update(ann, share_for_training=False)
    [replacement] = cohort.queued("train")
    begin_training(cohort, promote="always")()
    assert (cohort.begin(replacement)().promoted, cohort.row().live_version) == (False, 2)


def test_a_version_goes_with_a_correction_that_it_used_and_no_other(cohort, ann):
    session = cohort.upload(ann, workout(("lunge", 12)))
    used, too_short = cohort.correct(ann, session, 6, 30, "lunge"), cohort.correct(ann, session, 0, 3, "row")
    begin_training(cohort)()
    cohort.do(review.undo_correction, OPERATOR, ann, session, too_short)
    assert withdrawn(cohort) == []
    cohort.do(review.undo_correction, OPERATOR, ann, session, used)
    assert withdrawn(cohort) == [1]


def test_a_version_stays_when_a_recording_that_it_never_used_is_deleted(cohort, ann):
    unlabelled = cohort.upload(ann, workout(("row", 8)))
    begin_training(cohort)()
    cohort.do(recordings.delete_recording, OPERATOR, ann, unlabelled)
    assert withdrawn(cohort) == []


def test_a_version_that_holds_a_sessions_signal_goes_when_that_passes_its_retention_time(cohort, ann):
    session, nearly_due = (cohort.upload(ann, shown("lunge"), "session", "lunge") for _ in range(2))

    def age(recording, days):
        cohort.execute(update(Recording).filter_by(id=recording).values(received_at=now() - timedelta(days=days)))
        retention.remove_old_signals(cohort.backend)

    age(nearly_due, 20)
    begin_training(cohort)()
    age(nearly_due, 31)
    assert withdrawn(cohort) == []
    age(session, 31)
    assert withdrawn(cohort) == [1]
