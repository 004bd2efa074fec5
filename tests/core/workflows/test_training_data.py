"""Which corrected sets reach training, and what follows when one is taken back."""

import numpy as np
import pytest
from sqlalchemy import select, update

from kinetune_core.access.caller import OPERATOR
from kinetune_core.audit import removals
from kinetune_core.jobs.schemas import Outdated
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.table import Correction
from kinetune_core.workflows import erasure, recordings, review
from kinetune_core.workflows.replay import replay
from kinetune_core.workflows.training_data import TrainingData
from tests.support.people import movement

ANN = PersonRef("c", "ann")
SAMPLES = movement("row", seconds=60)


@pytest.fixture
def session(cohort):
    """The id of a minute's session that Ann, who shares her recordings, labelled as rowing."""
    return cohort.upload(cohort.admit("ann", share_for_training=True), SAMPLES, "session", "row")


def training_data(cohort):
    return TrainingData(cohort.database, cohort.row())


def test_training_reads_the_corrections_in_force_in_place_of_the_sessions_label(cohort, session):
    for correction in ((0, 10, "row"), (2, 12, None), (14, 17, "row"), (20, 30, "squat"), (29.8, 38, "row")):
        cohort.correct(ANN, session, *correction)
    [windows] = training_data(cohort).population
    assert windows.activity.tolist() == ["squat"] * 3 + ["row"] * 2
    np.testing.assert_allclose(windows.values[0], SAMPLES[1000:1250], atol=1e-5)


TAKING_BACK = {
    "undone": lambda cohort, session, correction: cohort.do(review.undo_correction, OPERATOR, ANN, session, correction),
    "deleted": lambda cohort, session, _: cohort.do(recordings.delete_recording, OPERATOR, ANN, session),
    "unshared": lambda cohort, *_: cohort.update(ANN, share_for_training=False),
    "being erased": lambda cohort, *_: cohort.do(erasure.begin_erasure, ANN),
    "past retention": lambda cohort, *_: cohort.execute(update(Recording).values(signal_removed=True)),
}


@pytest.mark.parametrize("how", TAKING_BACK)
def test_a_training_begins_again_when_a_corrected_set_is_taken_back(cohort, session, how):
    correction = cohort.correct(ANN, session, 20, 30, "squat")
    data = training_data(cohort)
    cohort.do(lambda work: data.require_unchanged(work.db))
    TAKING_BACK[how](cohort, session, correction)
    with pytest.raises(Outdated):
        cohort.do(lambda work: data.require_unchanged(work.db))
    with pytest.raises(Outdated):
        list(data.population)
    assert "squat" not in training_data(cohort).population.activities


def test_replay_undoes_a_shared_correction_that_a_backup_brought_back(cohort, session):
    correction = cohort.correct(ANN, session, 20, 30, "squat")
    assert replay(cohort.backend, [removals.line("undone", correction)])["undone"] == 1
    assert cohort.rows(select(Correction)) == []
