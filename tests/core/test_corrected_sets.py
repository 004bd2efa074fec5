"""Which corrected sets reach training, and what follows when one is taken back."""

import numpy as np
import pytest
from sqlalchemy import select, update

from kinetune_core.access.caller import OPERATOR
from kinetune_core.audit import removals as ledger
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.schemas import CohortCreate
from kinetune_core.jobs.schemas import Outdated
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonCreate, PersonRef
from kinetune_core.recordings import service as recordings
from kinetune_core.recordings import uploads
from kinetune_core.recordings.schemas import Upload
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import corrections
from kinetune_core.sessions.schemas import CorrectionCreate
from kinetune_core.sessions.table import Correction
from kinetune_core.workflows import removal as removals
from kinetune_core.workflows.replay import replay
from kinetune_core.workflows.training_data import TrainingData
from kinetune_ml import Signal
from kinetune_ml.reading import Hints, Reading
from tests.support.clinic import SENSOR
from tests.support.people import movement

ANN = PersonRef("c", "ann")
SAMPLES = movement("row", seconds=60)


@pytest.fixture
def session(database):
    """The id of a minute's session that Ann, who shares her recordings, labelled as rowing."""
    with database.write() as db:
        cohort = cohorts.create(db, CohortCreate(id="c", activities=["row", "squat"], sensor=SENSOR))
        person = people.create(db, cohort, PersonCreate(id="ann", share_for_training=True))
        reading = Reading(Signal.of(SAMPLES, rate_hz=50), cohort.layout.sensor, Hints())
        return uploads.store(db, OPERATOR, person, Upload(reading, "session", "row")).id


def correct(database, session, start_s, end_s, activity):
    request = CorrectionCreate(start_s=start_s, end_s=end_s, activity=activity, repetitions=5)
    with database.write() as db:
        person = people.get(db, ANN, lock=True)
        return corrections.create(db, OPERATOR, person, recordings.get(db, OPERATOR, person, session), request).id


def training_data(database):
    with database.read() as db:
        cohort = cohorts.get(db, "c")
    return TrainingData(database, cohort)


def test_training_reads_the_standing_corrections_in_place_of_the_sessions_label(database, session):
    correct(database, session, 0, 10, "row")
    correct(database, session, 2, 12, None)
    correct(database, session, 14, 17, "row")
    correct(database, session, 20, 30, "squat")
    correct(database, session, 29.8, 38, "row")

    [windows] = training_data(database).population
    assert windows.activity.tolist() == ["squat"] * 3 + ["row"] * 2
    np.testing.assert_allclose(windows.values[0], SAMPLES[1000:1250], atol=1e-5)


TAKING_BACK = {
    "undone": lambda db, session, correction: removals.undo_correction(db, OPERATOR, ANN, session, correction),
    "deleted": lambda db, session, _: removals.delete_recording(db, OPERATOR, ANN, session),
    "unshared": lambda db, *_: removals.withdraw_consent(db, ANN),
    "past retention": lambda db, *_: db.execute(update(Recording).values(signal_removed=True)),
}


@pytest.mark.parametrize("how", TAKING_BACK)
def test_a_training_begins_again_when_a_corrected_set_is_taken_back(database, session, how):
    correction = correct(database, session, 20, 30, "squat")
    data = training_data(database)
    with database.write() as db:
        data.require_unchanged(db)
        TAKING_BACK[how](db, session, correction)
    with database.read() as db, pytest.raises(Outdated):
        data.require_unchanged(db)
    with pytest.raises(Outdated):
        list(data.population)
    assert "squat" not in training_data(database).population.activities


def test_replay_undoes_a_shared_correction_that_a_backup_brought_back(database, session):
    correction = correct(database, session, 20, 30, "squat")
    assert replay(database, [ledger.line("undone", correction)])["undone"] == 1
    with database.read() as db:
        assert db.scalar(select(Correction)) is None
