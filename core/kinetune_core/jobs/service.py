"""Asking for jobs, and reading them."""

from collections.abc import Iterable
from datetime import timedelta
from hashlib import sha256
from typing import Any
from uuid import uuid4

import msgspec
from sqlalchemy import ColumnElement, Insert, case, func, select, update
from sqlalchemy.orm import Session

from kinetune_core.columns import now
from kinetune_core.database import send_after_commit, upsert
from kinetune_core.errors import Conflict, NotFound
from kinetune_core.jobs.schemas import BACKLOG_RANK, QUEUE_OF, RANK_OF, JobKind, JobView
from kinetune_core.paging import Page, PageRequest, page_of
from kinetune_core.tables import Cohort, Job


def request(
    db: Session,
    kind: JobKind,
    cohort_key: int,
    person_key: int | None = None,
    recording_key: int | None = None,
    **arguments: Any,
) -> str:
    """Queue a job, or join an equal one that is still queued, and return its id."""
    row = _row(kind, cohort_key, person_key, recording_key, arguments)
    job_id = db.execute(_merging(db).returning(Job.id), row | {"sent_at": now()}).scalar_one()
    send_after_commit(db, job_id, QUEUE_OF[kind])
    return job_id


def request_later(db: Session, kind: JobKind, pauses_s: dict[tuple[int, int, int], float]) -> None:
    """Queue a job for each cohort, person and recording, due after its pause.

    One message is enough: a worker goes on to whatever else is due. The sweep sends what becomes due later.
    """
    rows: list[dict[str, Any]] = [
        _row(kind, *keys, {}) | {"sent_at": now() + timedelta(seconds=pause_s)} for keys, pause_s in pauses_s.items()
    ]
    if rows:
        db.execute(_merging(db), rows)
        if not all(pauses_s.values()):
            send_after_commit(db, rows[0]["id"], QUEUE_OF[kind])


def request_backlog(db: Session, kind: JobKind, cohort_key: int, person_keys: Iterable[int], **arguments: Any) -> None:
    """Queue a job for each of many people. The sweep sends them a few at a time, so others get a turn."""
    if rows := [
        _row(kind, cohort_key, person_key, None, arguments) | {"rank": BACKLOG_RANK} for person_key in person_keys
    ]:
        db.execute(_merging(db), rows)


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


def _row(
    kind: JobKind,
    cohort_key: int,
    person_key: int | None,
    recording_key: int | None,
    arguments: dict[str, Any],
) -> dict[str, Any]:
    row = {
        "kind": kind,
        "queue": QUEUE_OF[kind],
        "cohort_key": cohort_key,
        "person_key": person_key,
        "recording_key": recording_key,
        "arguments": arguments,
    }
    return row | {
        "id": uuid4().hex,
        "rank": RANK_OF[kind],
        "merge_key": sha256(msgspec.json.encode(row, order="sorted")).hexdigest(),
    }


def _merging(db: Session) -> Insert:
    # DO UPDATE, unlike DO NOTHING, locks the queued job until this transaction commits.
    # So no worker can claim it and then read what was there before.
    new = upsert(db, Job)
    sooner = {
        "rank": case((new.excluded.rank < Job.rank, new.excluded.rank), else_=Job.rank),
        "sent_at": func.coalesce(Job.sent_at, new.excluded.sent_at),
    }
    return new.on_conflict_do_update(index_elements=[Job.merge_key], set_=sooner)
