"""Asking for jobs, and reading them."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from hashlib import sha256
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Insert, case, select, update
from sqlalchemy.orm import Session

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.database import send_after_commit
from kinetune_core.db.paging import Page, PageRequest, page_of
from kinetune_core.db.statements import Upsert, upsert
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.jobs.schemas import BACKLOG_RANK, QUEUE_OF, RANK_OF, JobKind, JobView, Subject
from kinetune_core.jobs.table import Job


def request(db: Session, kind: JobKind, subject: Subject, **arguments: Any) -> str:
    """Queue a job, or join an equal one that is still queued, and return its id."""
    [job_id] = _queue(db, [_row(kind, subject, arguments)])
    send_after_commit(db, job_id, QUEUE_OF[kind])
    return job_id


def request_later(db: Session, kind: JobKind, pauses_s: dict[Subject, float]) -> None:
    """Queue a job for each subject, due after its pause.

    One message is enough: it wakes a worker, which does whatever is due. The sweep sends what becomes due later.
    """
    due = {subject: now() + timedelta(seconds=pause_s) if pause_s else None for subject, pause_s in pauses_s.items()}
    job_ids = _queue(db, [_row(kind, subject, {}) | {"due_at": at} for subject, at in due.items()])
    if not all(pauses_s.values()):
        send_after_commit(db, job_ids[0], QUEUE_OF[kind])


def request_backlog(db: Session, kind: JobKind, subjects: Iterable[Subject], **arguments: Any) -> None:
    """Queue a job for each of many subjects. They rank last, so other jobs go ahead."""
    _queue(db, [_row(kind, subject, arguments) | {"rank": BACKLOG_RANK} for subject in subjects])


def get(db: Session, job_id: str) -> Job:
    if (job := db.scalar(select(Job).where(Job.id == job_id))) is None:
        raise NotFound("not_found", f"There is no job {job_id!r}.")
    return job


def cancel(db: Session, job_id: str) -> Job:
    """A running training stops at its next step, and can no longer commit."""
    active = update(Job).where(Job.id == job_id, Job.kind == "train", Job.state.in_(("queued", "running")))
    db.execute(active.values(state="cancelled", merge_key=None, finished_at=now()))
    if (job := get(db, job_id)).state != "cancelled":
        raise Conflict("not_cancellable", "Only a training that is queued or running can be cancelled.")
    return job


def latest(db: Session, kind: JobKind, subject: ColumnElement[bool]) -> Job | None:
    return db.scalar(select(Job).where(Job.kind == kind, subject).order_by(Job.key.desc()).limit(1))


def latest_equal(db: Session, kind: JobKind, person_key: int, **arguments: Any) -> Job | None:
    """A person's newest job of this kind with these arguments."""
    query = select(Job).where(Job.kind == kind, Job.person_key == person_key).order_by(Job.key.desc())
    return next((job for job in db.scalars(query.limit(20)).all() if job.arguments == arguments), None)


def page(db: Session, cohort: Cohort, kind: JobKind, request: PageRequest) -> Page[JobView]:
    query = select(Job).where(Job.cohort_key == cohort.key, Job.kind == kind)
    return page_of(db, query, Job.key, request, JobView.model_validate)


def _row(kind: JobKind, subject: Subject, arguments: dict[str, Any]) -> dict[str, Any]:
    row = {"kind": kind, "queue": QUEUE_OF[kind], "arguments": arguments, **subject._asdict()}
    merge_key = sha256(msgspec.json.encode(row, order="sorted")).hexdigest()
    return row | {"rank": RANK_OF[kind], "due_at": None, "merge_key": merge_key}


def _queue(db: Session, rows: list[dict[str, Any]]) -> Sequence[str]:
    return db.connection().scalars(upsert(db, Job, _merging), rows).all() if rows else ()


def _merging(new: Upsert) -> Insert:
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
