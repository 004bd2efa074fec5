from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from kinetune_core.access.caller import OPERATOR
from kinetune_core.adherence import prescriptions
from kinetune_core.adherence.schemas import PrescriptionCreate
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.schemas import CohortCreate
from kinetune_core.db.columns import now
from kinetune_core.errors import Conflict
from kinetune_core.jobs import leases
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import Subject
from kinetune_core.jobs.table import Job
from kinetune_core.models import versions as model_versions
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.choice import serving, still_serving
from kinetune_core.models.table import ModelVersion
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonCreate, PersonRef
from kinetune_core.recordings import uploads
from kinetune_core.recordings.schemas import Upload
from kinetune_core.recordings.table import Chunk, Recording
from kinetune_core.sessions import analyses
from kinetune_core.workflows import removal as removals
from kinetune_core.workflows.analysing import analyse
from kinetune_core.workflows.personalising import personalise
from kinetune_core.workflows.retention import remove_old_signals
from kinetune_ml import Signal
from kinetune_ml.reading import Hints, Reading
from tests.support.clinic import SENSOR
from tests.support.sessions import shown, workout

ANN = PersonRef("c", "ann")


def upload(db, samples, purpose):
    person = people.get(db, ANN, lock=True)
    reading = Reading(Signal.of(samples, rate_hz=50), person.cohort.layout.sensor, Hints())
    uploads.store(db, OPERATOR, person, Upload(reading, purpose, "row"))


@pytest.fixture
def models(database):
    """Ann is enrolled, and has two sessions that have been analysed."""
    models = ModelCache(database, 64)
    with database.write() as db:
        cohort = cohorts.create(db, CohortCreate(id="c", activities=["row"], sensor=SENSOR, keep_signal_days=30))
        people.create(db, cohort, PersonCreate(id="ann"))
        for samples, purpose in ((shown("row"), "support"), *[(workout(("row", 7)), "session")] * 2):
            upload(db, samples, purpose)
        attempts = [leases.claim(db, job, 60) for job in db.scalars(select(Job.id).order_by(Job.key)).all()]
    for attempt, work in zip(attempts, (personalise, analyse, analyse), strict=True):
        commit = work(models, attempt)
        with database.write() as db:
            leases.succeed(db, attempt, commit(db))
    return models


def test_retention_deletes_old_sessions_samples_and_keeps_their_results_and_the_support(database, models):
    with database.write() as db:
        db.execute(update(Recording).where(Recording.key < 3).values(received_at=now() - timedelta(days=31)))
    remove_old_signals(database)
    with database.read() as db:
        assert db.scalars(select(Chunk.recording_key).order_by(Chunk.recording_key)).all() == [1, 3]
        old = db.get(Recording, 2)
        assert analyses.view(db, people.get(db, ANN), old, with_windows=False)["bouts"][0]["repetitions"] == 7
        with pytest.raises(Conflict, match="retention"):
            old.signal()


def test_another_process_drops_an_erased_persons_model_from_its_cache(database, models):
    found = serving(database, ANN, None, 0)
    models.personal(found.version_key, found.key)
    models.drop_removed()
    assert models.loaded(found.version_key, found.key)
    with database.write() as db:
        removals.erase(db, ANN)
    models.drop_removed()
    assert models.loaded(found.version_key, found.key) is None


def test_a_new_enrolment_goes_ahead_of_a_rollouts_backlog(database, models):
    with database.write() as db:
        other = people.create(db, cohorts.get(db, "c"), PersonCreate(id="bob"))
        jobs.request_backlog(
            db, "personalise", [Subject(each.cohort_key, each.key) for each in (other, people.get(db, ANN))]
        )
        _, anns = db.scalars(select(Job.id).filter_by(state="queued", kind="personalise").order_by(Job.key))
        for _ in range(3):
            upload(db, shown("row"), "support")
        assert leases.most_urgent(db, ["personalise"]) == anns
        assert db.scalar(select(func.count()).where(Job.state == "queued", Job.kind == "personalise")) == 2


def test_a_prescription_cannot_be_replaced_for_days_that_have_passed(database, models):
    with database.write() as db:
        person = people.get(db, ANN, lock=True)
        request = PrescriptionCreate(activity="row", sets=1, seconds=9, starts_on=person.today - timedelta(days=9))
        prescriptions.create(db, person, request).created_at = now() - timedelta(days=2)
        with pytest.raises(Conflict, match="past days"):
            prescriptions.create(db, person, request)


def test_a_model_stands_in_during_a_rollout_only_until_its_successor_is_stored(database, models):
    old = serving(database, ANN, None, 0)
    with database.write() as db:
        cohort = cohorts.get(db, "c", "exclusive")
        db.add(ModelVersion.holding(models.version(old.version_key), cohort_key=cohort.key, version=1, people=0))
        model_versions.make_live(db, cohort, 1)
        assert still_serving(db, [old.key]) == [old.key]
        attempt = leases.claim(db, db.scalar(select(Job.id).filter_by(state="queued")), 60)
    commit = personalise(models, attempt)
    with database.write() as db:
        commit(db)
        assert still_serving(db, [old.key]) == []
    assert serving(database, ANN, None, 0).version == 1
