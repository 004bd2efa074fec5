"""Asking for jobs, and reading them. A request joins an equal job that is still queued."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from hashlib import sha256

import msgspec
from sqlalchemy import Insert, ScalarSelect, case, select, update
from sqlalchemy.orm import Session

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.database import Transaction
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.db.statements import Upsert, upsert
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.jobs.arguments import BACKLOG_RANK, JobArguments, JobKind, Personalise
from kinetune_core.jobs.schemas import JobView, Subject
from kinetune_core.jobs.table import Job
from kinetune_core.recordings.table import Recording

#: How many of a person's newest jobs `latest_personalising` searches.
_MAX_SEARCHED = 20


def request(db: Transaction, arguments: JobArguments, subject: Subject) -> str:
    """Queue a job that is due at once, and return its id."""
    return request_all(db, arguments, {subject: 0})[0]


def request_all(db: Transaction, arguments: JobArguments, delays_s: Mapping[Subject, float]) -> Sequence[str]:
    """Queue a job for each subject, due after its delay, and return their ids.

    One message is enough: it wakes a worker, which does whatever is due. The sweep sends what becomes due later.
    """
    job_ids = _queue(db, arguments, arguments.rank, delays_s)
    is_any_due_now = not all(delays_s.values())
    if is_any_due_now:
        db.jobs_to_send[job_ids[0]] = arguments.queue
    return job_ids


def request_backlog(db: Session, arguments: JobArguments, subjects: Iterable[Subject], delay_s: float = 0) -> None:
    """Queue a job for each of many subjects. They rank last, so other jobs go ahead. The sweep sends them."""
    _queue(db, arguments, BACKLOG_RANK, dict.fromkeys(subjects, delay_s))


def get(db: Session, job_id: str) -> Job:
    if (job := db.scalar(select(Job).where(Job.id == job_id))) is None:
        raise NotFound("not_found", f"There is no job {job_id!r}.")
    return job


def cancel(db: Session, job_id: str) -> Job:
    """Cancel a training. A running one stops at its next step, and can no longer commit."""
    active = update(Job).where(Job.id == job_id, Job.kind == "train", Job.state.in_(("queued", "running")))
    db.execute(active.values(state="cancelled", merge_key=None, finished_at=now()))
    if (job := get(db, job_id)).state != "cancelled":
        raise Conflict("not_cancellable", "Only a training that is queued or running can be cancelled.")
    return job


def latest_analysis(db: Session, recording: Recording) -> Job | None:
    return db.scalar(select(Job).filter_by(recording_key=recording.key).order_by(Job.key.desc()).limit(1))


def latest_analysis_state() -> ScalarSelect[str]:
    """Select the state of the latest job of each `Recording` of an enclosing query."""
    states = select(Job.state).where(Job.recording_key == Recording.key).correlate(Recording)
    return states.order_by(Job.key.desc()).limit(1).scalar_subquery()


def latest_personalising(db: Session, person_key: int, arguments: Personalise) -> Job | None:
    own = select(Job).filter_by(kind=arguments.kind, person_key=person_key)
    newest = db.scalars(own.order_by(Job.key.desc()).limit(_MAX_SEARCHED)).all()
    return next((job for job in newest if job.arguments == arguments.to_json()), None)


def page(db: Session, cohort: Cohort, kind: JobKind, request: PageRequest) -> Page[JobView]:
    query = select(Job).where(Job.cohort_key == cohort.key, Job.kind == kind)
    return page_of(db, query, Job.key, request, JobView.model_validate)


def _queue(db: Session, arguments: JobArguments, rank: int, delays_s: Mapping[Subject, float]) -> Sequence[str]:
    common = {"kind": arguments.kind, "queue": arguments.queue, "arguments": arguments.to_json()}
    rows = []
    for subject, delay_s in delays_s.items():
        identity = common | subject._asdict()
        merge_key = sha256(msgspec.json.encode(identity, order="sorted")).hexdigest()
        due_at = now() + timedelta(seconds=delay_s) if delay_s else None
        rows.append(identity | {"rank": rank, "due_at": due_at, "merge_key": merge_key})
    return db.connection().scalars(upsert(db, Job, _merging), rows).all() if rows else ()


def _merging(new: Upsert) -> Insert:
    """Add the ON CONFLICT clause that merges a request into an equal queued job, with the more urgent rank and time."""
    # DO UPDATE, unlike DO NOTHING, locks the queued job until this transaction commits.
    # So no worker can claim it and then read what was there before.
    sooner = {
        "rank": case((new.excluded.rank < Job.rank, new.excluded.rank), else_=Job.rank),
        # If either has no time, neither case holds, and the job is due at once.
        "due_at": case(
            (Job.due_at <= new.excluded.due_at, Job.due_at), (Job.due_at > new.excluded.due_at, new.excluded.due_at)
        ),
    }
    return new.on_conflict_do_update(index_elements=[Job.merge_key], set_=sooner).returning(new.table.c.id)
