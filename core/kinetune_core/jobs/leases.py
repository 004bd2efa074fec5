"""A job's life in the workers' hands: claim, heartbeat, finish, and the sweep for what was lost."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, bindparam, delete, or_, select, update
from sqlalchemy.orm import Session, aliased

from kinetune_core.columns import now
from kinetune_core.database import send_after_commit
from kinetune_core.jobs.schemas import Attempt, LeaseLost
from kinetune_core.people.schemas import PersonRef
from kinetune_core.tables import Cohort, Job, Person

MAX_ATTEMPTS = 5
SWEEP_BATCH = 20
KEEP_ROUTINE = timedelta(days=7)

_GAVE_UP = f"The job was cut short {MAX_ATTEMPTS} times. The worker's log says why; it may lack memory."
_REQUEUED: dict[str, Any] = {"state": "queued", "progress": 0, "sent_at": None}

# Every job runs these, so they are built once.
_MOST_URGENT = (
    select(Job.id)
    .filter_by(state="queued", queue=bindparam("own"))
    .where(or_(Job.sent_at.is_(None), Job.sent_at <= bindparam("now")))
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
_HELD = update(Job).filter_by(id=bindparam("job"), attempt=bindparam("number"), state="running")


def most_urgent(db: Session, queues: Collection[str]) -> str | None:
    """The job to do next, of those that are due."""
    found = (db.connection().scalar(_MOST_URGENT, {"own": queue, "now": now()}) for queue in sorted(queues))
    return next(filter(None, found), None)


def claim(db: Session, job_id: str, lease_s: float) -> Attempt | None:
    """Take a queued job. A message that came twice, or late, gets `None`."""
    connection = db.connection()
    if not connection.execute(_CLAIM, {"job": job_id, "until": _after(lease_s)}).rowcount:
        return None
    job = connection.execute(_CLAIMED, {"job": job_id}).one()
    person = job.person and PersonRef(job.cohort, job.person, job.person_key)
    return Attempt(job.key, job_id, job.attempt, job.kind, job.cohort, person, job.recording_key, job.arguments)


def heartbeat(db: Session, attempt: Attempt, lease_s: float) -> None:
    _fenced(db, attempt, leased_until=_after(lease_s), progress=attempt.progress)


def succeed(db: Session, attempt: Attempt, result: dict[str, Any]) -> None:
    _fenced(db, attempt, state="succeeded", progress=1, result=result, finished_at=now())


def fail(db: Session, attempt: Attempt, error: str) -> None:
    _fenced(db, attempt, state="failed", error=error, finished_at=now())


def restart(db: Session, attempt: Attempt) -> None:
    """Have the job begin again, through no fault of its own."""
    _fenced(db, attempt, **_REQUEUED)


def release(db: Session, attempt: Attempt) -> None:
    """Give the job up after a fault, for the sweep to send again after a pause that doubles each time."""
    if attempt.number >= MAX_ATTEMPTS:
        fail(db, attempt, _GAVE_UP)
    else:
        _fenced(db, attempt, **_REQUEUED | {"sent_at": _after(2**attempt.number)})


def sweep(db: Session, queues: Collection[str], resend_after_s: float) -> None:
    """Take back jobs whose lease ran out, and send queued jobs that have waited."""
    mine = Job.queue.in_(queues)
    expired = _unlocked(mine, Job.state == "running", Job.leased_until < now())
    db.execute(
        update(Job)
        .where(expired, Job.attempt >= MAX_ATTEMPTS)
        .values(state="failed", error=_GAVE_UP, finished_at=now())
    )
    db.execute(update(Job).where(expired).values(**_REQUEUED))

    due = _unlocked(mine, Job.state == "queued", or_(Job.sent_at.is_(None), Job.sent_at < _after(-resend_after_s)))
    sent = db.execute(update(Job).where(due).values(sent_at=now()).returning(Job.id, Job.queue)).all()
    for job_id, queue in sent:
        send_after_commit(db, job_id, queue)


def forget_old(db: Session) -> None:
    """Delete routine jobs after a while. A failure stays for as long as it is the last word on its subject."""
    later = aliased(Job)
    overtaken = select(later.key).where(
        later.key > Job.key,
        later.kind == Job.kind,
        later.person_key == Job.person_key,
        later.recording_key.is_not_distinct_from(Job.recording_key),
        later.state == "succeeded",
    )
    old = (Job.kind != "train") & (Job.finished_at < now() - KEEP_ROUTINE)
    db.execute(delete(Job).where(old, Job.state == "failed", overtaken.exists()))
    db.execute(delete(Job).where(old, Job.state == "succeeded"))


def _unlocked(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    oldest = select(Job.key).where(*conditions).order_by(Job.rank, Job.key).limit(SWEEP_BATCH)
    return Job.key.in_(oldest.with_for_update(skip_locked=True))


def _fenced(db: Session, attempt: Attempt, **values: Any) -> None:
    if not db.connection().execute(_HELD, {"job": attempt.job_id, "number": attempt.number, **values}).rowcount:
        raise LeaseLost


def _after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)
