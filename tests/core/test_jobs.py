from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from kinetune_core.access.caller import OPERATOR
from kinetune_core.cohorts import service as cohorts
from kinetune_core.cohorts.schemas import CohortCreate
from kinetune_core.jobs import leases
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import LeaseLost, Outdated, Subject
from kinetune_core.jobs.table import Job
from kinetune_core.models import versions as model_versions
from kinetune_core.models.cache import ModelCache
from kinetune_core.models.table import StoredPersonalModel
from kinetune_core.models.version_schemas import TrainingRequest
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonCreate, PersonRef
from kinetune_core.recordings import uploads
from kinetune_core.recordings.schemas import Upload
from kinetune_core.workflows import removal as removals
from kinetune_core.workflows.personalising import personalise
from kinetune_core.workflows.training import train
from kinetune_ml import Signal
from kinetune_ml.reading import Hints, Reading
from tests.support.clinic import EXERCISES, QUICK, SENSOR
from tests.support.people import movement

EXPIRED = -1
ANN = PersonRef("c", "ann")


@pytest.fixture
def sent(database):
    messages = []
    database.send_job = lambda job_id, queue: messages.append(job_id)
    return messages


@pytest.fixture(autouse=True)
def cohort(database):
    with database.write() as db:
        return cohorts.create(db, CohortCreate(id="c", activities=EXERCISES, sensor=SENSOR))


def do(database, action, *arguments, **options):
    with database.write() as db:
        return action(db, *arguments, **options)


def test_a_job_is_sent_only_if_its_transaction_commits(database, cohort, sent):
    def request_then_fail(db):
        jobs.request(db, "train", Subject(cohort.key))
        raise InterruptedError

    with pytest.raises(InterruptedError):
        do(database, request_then_fail)
    do(database, leases.send_due, "train")
    assert sent == []
    assert [do(database, jobs.request, "train", Subject(cohort.key))] == sent


def test_requests_merge_into_a_queued_job_but_not_a_running_one(database, cohort):
    first = do(database, jobs.request, "train", Subject(cohort.key), seed=1)
    assert do(database, jobs.request, "train", Subject(cohort.key), seed=1) == first
    assert do(database, jobs.request, "train", Subject(cohort.key), seed=2) != first
    do(database, leases.claim, first, 30)
    assert do(database, jobs.request, "train", Subject(cohort.key), seed=1) != first


def test_a_job_cannot_be_claimed_until_a_request_that_joined_it_commits(database, cohort):
    job = do(database, jobs.request, "train", Subject(cohort.key))
    with ThreadPoolExecutor(1) as pool:
        with database.write() as db:
            jobs.request(db, "train", Subject(cohort.key))
            claim = pool.submit(do, database, leases.claim, job, 30)
            with pytest.raises(TimeoutError):
                claim.result(0.3)
        assert claim.result().number == 1


def test_one_of_many_workers_claims_a_job(database, cohort):
    job = do(database, jobs.request, "train", Subject(cohort.key))
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda _: do(database, leases.claim, job, 30), range(6)))
    assert sum(claim is not None for claim in claims) == 1


def test_an_attempt_that_lost_its_lease_cannot_commit(database, cohort):
    job = do(database, jobs.request, "train", Subject(cohort.key))
    slow = do(database, leases.claim, job, EXPIRED)
    do(database, leases.take_back_expired, ["train"])
    second = do(database, leases.claim, job, 30)
    with pytest.raises(LeaseLost):
        do(database, leases.succeed, slow, {"by": 1})
    do(database, leases.succeed, second, {"by": 2})
    assert do(database, jobs.get, job).result == {"by": 2}


def test_a_heartbeat_keeps_a_job_from_the_sweep(database, cohort):
    job = do(database, jobs.request, "train", Subject(cohort.key))
    do(database, leases.heartbeat, do(database, leases.claim, job, EXPIRED), 30)
    do(database, leases.take_back_expired, ["train"])
    assert do(database, jobs.get, job).state == "running"


def test_the_sweep_sends_again_only_what_is_due(database, cohort, sent):
    do(database, jobs.request_later, "train", {Subject(cohort.key): 600})
    do(database, leases.send_due, "train")
    assert sent == []
    job = do(database, jobs.request, "train", Subject(cohort.key))
    do(database, jobs.request_later, "train", {Subject(cohort.key): 600})
    for queue in ("personalise", "train"):
        do(database, leases.send_due, queue)
    assert sent == [job, job]


def test_a_job_that_keeps_dying_fails_in_the_end(database, cohort):
    job = do(database, jobs.request, "train", Subject(cohort.key))
    while do(database, leases.claim, job, EXPIRED):
        do(database, leases.take_back_expired, ["train"])
    ended = do(database, jobs.get, job)
    assert (ended.state, ended.attempt) == ("failed", leases.MAX_FAULTS)


def test_beginning_again_is_no_fault_but_has_its_own_limit(database, cohort):
    job = do(database, jobs.request, "train", Subject(cohort.key))
    for _ in range(leases.MAX_FAULTS):
        do(database, leases.restart, do(database, leases.claim, job, 30))
    do(database, leases.release, do(database, leases.claim, job, 30))
    assert do(database, jobs.get, job).state == "queued"
    assert do(database, leases.most_urgent, ["train"]) is None
    while attempt := do(database, leases.claim, job, 30):
        do(database, leases.restart, attempt)
    assert "kept changing" in do(database, jobs.get, job).error


def add_support(db, activity, ref=ANN):
    person = people.get(db, ref, lock=True)
    reading = Reading(Signal.of(movement(activity), rate_hz=50), person.cohort.layout.sensor, Hints())
    uploads.store(db, OPERATOR, person, Upload(reading, "support", activity))


@pytest.fixture
def start_training(database):
    """Runs a training on a consenting person up to its commit, and returns that."""
    with database.write() as db:
        people.create(db, cohorts.get(db, "c"), PersonCreate(id="ann", share_for_training=True))
        for activity in EXERCISES:
            add_support(db, activity)

    def start(**request):
        with database.write() as db:
            job = model_versions.request_training(db, cohorts.get(db, "c"), TrainingRequest(**QUICK | request))
        return train(ModelCache(database, 64), do(database, leases.claim, job.id, 30))

    return start


def test_a_training_does_not_commit_once_consent_is_withdrawn(database, start_training):
    commit = start_training()
    do(database, removals.withdraw_consent, ANN)
    with pytest.raises(Outdated):
        do(database, commit)


def test_a_training_does_not_undo_a_rollback_made_while_it_ran(database, start_training):
    for _ in range(2):
        do(database, start_training(promote="always"))
    commit = start_training(promote="always")
    do(database, lambda db: model_versions.set_alias(db, cohorts.get(db, "c"), 1))
    assert not do(database, commit)["promoted"]
    assert do(database, cohorts.get, "c").live_version == 1


def test_a_withdrawn_versions_replacement_does_not_displace_one_promoted_since(database, start_training):
    with database.write() as db:
        people.create(db, cohorts.get(db, "c"), PersonCreate(id="bob", share_for_training=True))
        for activity in EXERCISES:
            add_support(db, activity, PersonRef("c", "bob"))
    do(database, start_training(method="dtw", options={}))
    do(database, removals.withdraw_consent, ANN)
    replacement = do(database, leases.claim, do(database, leases.most_urgent, ["train"]), 30)
    do(database, start_training(promote="always"))
    assert not do(database, train(ModelCache(database, 64), replacement))["promoted"]
    assert do(database, cohorts.get, "c").live_version == 2


def test_a_slow_personalisation_does_not_outlive_a_newer_one(database, cohort, start_training, sent):
    do(database, start_training())
    commits = []
    for _ in range(2):
        do(database, add_support, "squat")
        commits.append(personalise(ModelCache(database, 64), do(database, leases.claim, sent[-1], 30)))
    for commit in reversed(commits):
        do(database, commit)
    kept = select(func.count(), func.max(StoredPersonalModel.support_revision))
    assert do(database, lambda db: tuple(db.execute(kept).one())) == (1, 5)


def test_an_old_failure_is_forgotten_only_once_a_later_job_has_succeeded(database, cohort, monkeypatch):
    monkeypatch.setattr(leases, "KEEP_ROUTINE", timedelta(0))
    person = do(database, lambda db: people.create(db, cohorts.get(db, "c"), PersonCreate(id="ann")))
    for end, outcome, kept in ((leases.fail, "no", ["failed"]), (leases.succeed, {}, [])):
        job = do(database, jobs.request, "personalise", Subject(cohort.key, person.key))
        do(database, end, do(database, leases.claim, job, 30), outcome)
        do(database, leases.forget_old)
        assert do(database, lambda db: db.scalars(select(Job.state)).all()) == kept
