from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy.orm import Session

from kinetune_core.fields import Reply
from kinetune_core.people.schemas import PersonRef

JobKind = Literal["train", "personalise", "analyse"]
QUEUE_OF: dict[JobKind, str] = {"train": "train", "personalise": "personalise", "analyse": "personalise"}
QUEUES = ("train", "personalise")

#: The last step of a job, run in the transaction that ends it. It returns the job's result.
Commit = Callable[[Session], dict[str, Any]]


@dataclass
class Attempt:
    """One worker's claim on a job. The job's body sets `progress`, and the heartbeat stores it."""

    job_key: int
    job_id: str
    number: int
    kind: str
    cohort_id: str
    person: PersonRef | None
    recording_key: int | None
    arguments: dict[str, Any]
    progress: float = 0.0


class JobView(Reply):
    id: str
    kind: JobKind
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    attempt: int
    result: dict[str, Any] | None
    error: str | None
    created_at: datetime
    finished_at: datetime | None
