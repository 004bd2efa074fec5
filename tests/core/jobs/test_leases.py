from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from kinetune_core.jobs import leases
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.arguments import Personalise, Train
from kinetune_core.jobs.results import Skipped
from kinetune_core.jobs.schemas import LeaseLost, Subject
from kinetune_core.jobs.table import Job
from kinetune_core.people import service as people

EXPIRED = -1
TRAIN = Train(method="ridge", promote="never", options={}, seed=1, alias_revision=0)


@pytest.fixture
def sent(database):
    messages = []
    database.send_job = lambda job_id, queue: messages.append(job_id)
    return messages


def do(database, action, *arguments, **options):
    with database.write() as db:
        return action(db, *arguments, **options)


def test_a_job_is_sent_only_if_its_transaction_commits(database, cohort, sent):
    def request_then_fail(db):
        jobs.request(db, TRAIN, Subject(cohort.key))
        raise InterruptedError

    with pytest.raises(InterruptedError):
        do(database, request_then_fail)
    do(database, leases.send_due, "train")
    assert sent == []
    assert [do(database, jobs.request, TRAIN, Subject(cohort.key))] == sent


def test_requests_merge_into_a_queued_job_but_not_a_running_one(database, cohort):
    first = do(database, jobs.request, TRAIN, Subject(cohort.key))
    assert do(database, jobs.request, TRAIN, Subject(cohort.key)) == first
    assert do(database, jobs.request, TRAIN.model_copy(update={"seed": 2}), Subject(cohort.key)) != first
    do(database, leases.claim, first, 30)
    assert do(database, jobs.request, TRAIN, Subject(cohort.key)) != first


def test_a_job_cannot_be_claimed_until_a_request_that_joined_it_commits(database, cohort):
    job = do(database, jobs.request, TRAIN, Subject(cohort.key))
    with ThreadPoolExecutor(1) as pool:
        with database.write() as db:
            jobs.request(db, TRAIN, Subject(cohort.key))
            claim = pool.submit(do, database, leases.claim, job, 30)
            with pytest.raises(TimeoutError):
                claim.result(0.3)
        assert claim.result().number == 1


def test_one_of_many_workers_claims_a_job(database, cohort):
    job = do(database, jobs.request, TRAIN, Subject(cohort.key))
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda _: do(database, leases.claim, job, 30), range(6)))
    assert sum(claim is not None for claim in claims) == 1


def test_an_attempt_that_lost_its_lease_cannot_commit(database, cohort):
    job = do(database, jobs.request, TRAIN, Subject(cohort.key))
    slow = do(database, leases.claim, job, EXPIRED)
    do(database, leases.take_back_expired, ["train"])
    second = do(database, leases.claim, job, 30)
    with pytest.raises(LeaseLost):
        do(database, leases.succeed, slow, Skipped(skipped="first"))
    do(database, leases.succeed, second, Skipped(skipped="second"))
    assert do(database, jobs.get, job).result == Skipped(skipped="second")


def test_a_heartbeat_keeps_a_job_from_the_sweep(database, cohort):
    job = do(database, jobs.request, TRAIN, Subject(cohort.key))
    do(database, leases.heartbeat, do(database, leases.claim, job, EXPIRED), 30)
    do(database, leases.take_back_expired, ["train"])
    assert do(database, jobs.get, job).state == "running"


def test_the_sweep_sends_again_only_what_is_due(database, cohort, sent):
    do(database, jobs.request_all, TRAIN, {Subject(cohort.key): 600})
    do(database, leases.send_due, "train")
    assert sent == []
    job = do(database, jobs.request, TRAIN, Subject(cohort.key))
    do(database, jobs.request_all, TRAIN, {Subject(cohort.key): 600})
    for queue in ("personalise", "train"):
        do(database, leases.send_due, queue)
    assert sent == [job, job]


def test_a_job_that_keeps_dying_fails_in_the_end_and_is_logged_by_its_id(database, cohort, caplog):
    job = do(database, jobs.request, TRAIN, Subject(cohort.key))
    while do(database, leases.claim, job, EXPIRED):
        do(database, leases.take_back_expired, ["train"])
    ended = do(database, jobs.get, job)
    assert (ended.state, ended.attempt) == ("failed", leases.MAX_FAULTS)
    assert caplog.messages == [f"The train job {job} failed: cut_short."]


def test_beginning_again_is_no_fault_but_has_its_own_limit(database, cohort):
    job = do(database, jobs.request, TRAIN, Subject(cohort.key))
    for _ in range(leases.MAX_FAULTS):
        do(database, leases.restart, do(database, leases.claim, job, 30))
    do(database, leases.release, do(database, leases.claim, job, 30))
    assert do(database, jobs.get, job).state == "queued"
    assert do(database, leases.most_urgent, ["train"]) is None
    while attempt := do(database, leases.claim, job, 30):
        do(database, leases.restart, attempt)
    assert "kept changing" in do(database, jobs.get, job).error


def test_an_old_failure_is_forgotten_only_once_a_later_job_has_succeeded(database, cohort, monkeypatch):
    monkeypatch.setattr(leases, "KEEP_ROUTINE", timedelta(0))
    person = do(database, people.get, cohort.admit("ann"))
    for end, outcome, kept in ((leases.fail, ("code", "No."), ["failed"]), (leases.succeed, [Skipped(skipped="")], [])):
        job = do(database, jobs.request, Personalise(), Subject(cohort.key, person.key))
        do(database, end, do(database, leases.claim, job, 30), *outcome)
        do(database, leases.delete_old)
        assert do(database, lambda db: db.scalars(select(Job.state)).all()) == kept
