"""Job leases: claiming, renewing and ending them, and recovering from lost workers and messages."""

import logging
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import bindparam, delete, or_, select, update
from sqlalchemy.orm import Session, aliased

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.database import Transaction
from kinetune_core.jobs.arguments import ARGUMENTS_OF
from kinetune_core.jobs.results import JobResult
from kinetune_core.jobs.schemas import Attempt, LeaseLost
from kinetune_core.jobs.table import Job
from kinetune_core.people.schemas import PersonRef
from kinetune_core.people.table import Person

#: A job fails after this many unexpected errors or expired leases.
MAX_FAULTS = 5
#: A job that has begun this many times is not restarted again.
MAX_ATTEMPTS = 30
#: How long finished `personalise` and `analyse` jobs are kept.
KEEP_ROUTINE = timedelta(days=7)

_TOO_MANY_FAULTS = f"The job was cut short {MAX_FAULTS} times. The worker's log says why; it may lack memory."
_TOO_MANY_ATTEMPTS = f"The job began {MAX_ATTEMPTS} times, but its data kept changing or the database kept failing."

log = logging.getLogger(__name__)

# Every job runs these, so they are built once.
_MOST_URGENT = (
    select(Job.id)
    .filter_by(state="queued", queue=bindparam("own"))
    .where(or_(Job.due_at.is_(None), Job.due_at <= bindparam("now")))
    .order_by(Job.rank, Job.key)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    update(Job)
    .filter_by(id=bindparam("job"), state="queued")
    .values(state="running", attempt=Job.attempt + 1, merge_key=None, leased_until=bindparam("until"))
)
_CLAIMED = (
    select(Job.key, Job.attempt, Job.kind, Job.person_key, Job.recording_key, Job.arguments)
    .add_columns(Cohort.id.label("cohort"), Person.id.label("person"))
    .join(Job.cohort)
    .outerjoin(Job.person)
    .where(Job.id == bindparam("job"))
)
_EXPIRED = (
    select(Job)
    .where(Job.state == "running", Job.queue.in_(bindparam("own")), Job.leased_until < bindparam("now"))
    .with_for_update(skip_locked=True)
)
_IS_HELD = (Job.id == bindparam("job")) & (Job.attempt == bindparam("number")) & (Job.state == "running")
_HELD = update(Job).where(_IS_HELD)


def most_urgent(db: Session, queues: Collection[str]) -> str | None:
    """Return the id of the job to do next, of those that are due."""
    found = (db.connection().scalar(_MOST_URGENT, {"own": queue, "now": now()}) for queue in sorted(queues))
    return next(filter(None, found), None)


def claim(db: Session, job_id: str, lease_s: float) -> Attempt | None:
    """Lease a queued job, and return the new attempt. Return `None` if the job is not queued."""
    connection = db.connection()
    if not connection.execute(_CLAIM, {"job": job_id, "until": _after(lease_s)}).rowcount:
        return None
    job = connection.execute(_CLAIMED, {"job": job_id}).one()
    person = job.person and PersonRef(job.cohort, job.person, job.person_key)
    arguments = ARGUMENTS_OF[job.kind].model_validate(job.arguments)
    return Attempt(job.key, job_id, job.attempt, arguments, job.cohort, person, job.recording_key)


def heartbeat(db: Session, attempt: Attempt, lease_s: float) -> None:
    _update_if_held(db, attempt, leased_until=_after(lease_s), progress=attempt.progress)


def succeed(db: Session, attempt: Attempt, result: JobResult) -> None:
    _update_if_held(db, attempt, state="succeeded", progress=1, result=result, finished_at=now())


def fail(db: Transaction, attempt: Attempt, code: str, error: str) -> None:
    _update_if_held(db, attempt, state="failed", error=error, finished_at=now())
    _log_failure(db, attempt.arguments.kind, attempt.job_id, code)


def restart(db: Transaction, attempt: Attempt) -> None:
    """Queue the job again without counting a fault. From the third attempt on it waits, so that others get a turn."""
    if attempt.number >= MAX_ATTEMPTS:
        fail(db, attempt, "kept_restarting", _TOO_MANY_ATTEMPTS)
    else:
        due_at = _after(seconds=attempt.number) if attempt.number > 2 else None
        _update_if_held(db, attempt, state="queued", progress=0, due_at=due_at)


def release(db: Transaction, attempt: Attempt) -> None:
    """Give the job up after a fault. It is due again after a pause that doubles each time."""
    job = db.scalar(select(Job).where(_IS_HELD).with_for_update(), {"job": attempt.job_id, "number": attempt.number})
    if job is None:
        raise LeaseLost
    _count_fault(db, job, due_at=_after(2 ** (job.faults + 1)))


def take_back_expired(db: Transaction, queues: Collection[str], own_job_id: str | None = None) -> None:
    """Queue again the jobs whose leases ran out, except the caller's own, whose heartbeat is only late."""
    for job in db.scalars(_EXPIRED, {"own": list(queues), "now": now()}).all():
        if job.id != own_job_id:
            _count_fault(db, job, due_at=None)


def send_due(db: Transaction, queue: str) -> None:
    """Send a message for the queue's most urgent job. Its first message may have been lost, or it was delayed."""
    if job_id := most_urgent(db, [queue]):
        db.jobs_to_send[job_id] = queue


def is_superseded(db: Session, attempt: Attempt) -> bool:
    """Say whether a later job on the same recording has succeeded. It read all that this one did, and maybe more."""
    later = select(Job.key).filter_by(recording_key=attempt.recording_key, state="succeeded")
    return bool(db.scalar(select(later.where(Job.key > attempt.job_key).exists())))


def delete_old(db: Session) -> None:
    """Delete old `personalise` and `analyse` jobs. A failed one stays until a later one on its subject succeeds."""
    later = aliased(Job)
    later_success = select(later.key).where(
        later.key > Job.key,
        later.kind == Job.kind,
        later.person_key == Job.person_key,
        later.recording_key.is_not_distinct_from(Job.recording_key),
        later.state == "succeeded",
    )
    old = (Job.kind != "train") & (Job.finished_at < now() - KEEP_ROUTINE)
    db.execute(delete(Job).where(old, Job.state == "failed", later_success.exists()))
    db.execute(delete(Job).where(old, Job.state == "succeeded"))


def _count_fault(db: Transaction, job: Job, due_at: datetime | None) -> None:
    job.faults += 1
    if job.faults >= MAX_FAULTS:
        job.state, job.error, job.finished_at = "failed", _TOO_MANY_FAULTS, now()
        _log_failure(db, job.kind, job.id, "cut_short")
    else:
        job.state, job.progress, job.due_at = "queued", 0, due_at


def _log_failure(db: Transaction, kind: str, job_id: str, code: str) -> None:
    """Log the code alone, since an error's message may name a person. It may be another worker's job."""
    fields = {"fields": {"job_id": job_id}}
    db.after_commit.append(partial(log.error, "The %s job %s failed: %s.", kind, job_id, code, extra=fields))


def _update_if_held(db: Session, attempt: Attempt, **values: Any) -> None:
    """Update the job, or raise `LeaseLost` if this attempt no longer holds it."""
    if not db.connection().execute(_HELD, {"job": attempt.job_id, "number": attempt.number, **values}).rowcount:
        raise LeaseLost


def _after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)
