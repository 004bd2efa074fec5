from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy.orm import Session

from kinetune_core.fields import Reply
from kinetune_core.people.schemas import PersonRef

JobKind = Literal["train", "personalise", "analyse"]
QUEUE_OF: dict[JobKind, str] = {"train": "train", "personalise": "personalise", "analyse": "personalise"}
QUEUES = ("train", "personalise")
#: Someone is waiting for an enrolment, less so for an analysis, and no one for a rollout's backlog.
RANK_OF: dict[JobKind, int] = {"train": 0, "personalise": 0, "analyse": 1}
BACKLOG_RANK = 2

#: The last step of a job, run in the transaction that ends it. It returns the job's result.
Commit = Callable[[Session], dict[str, Any]]


class Subject(NamedTuple):
    """What a job is about."""

    cohort_key: int
    person_key: int | None = None
    recording_key: int | None = None


class LeaseLost(Exception):
    """The job now belongs to a later attempt, or is cancelled or gone. This attempt's work must be rolled back."""


class Outdated(Exception):
    """What a job was working from has been deleted, relabelled or withdrawn meanwhile. It must begin again."""


def skipped(reason: str) -> Commit:
    return lambda _: {"skipped": reason}


@dataclass
class Attempt:
    """One worker's claim on a job. The job's body reports its progress, and the heartbeat stores that."""

    job_key: int
    job_id: str
    number: int
    kind: str
    cohort_id: str
    person: PersonRef | None
    recording_key: int | None
    arguments: dict[str, Any]
    progress: float = 0.0
    is_lost: bool = False

    def report(self, progress: float) -> None:
        """This is also where a job that was cancelled, or taken over, stops."""
        if self.is_lost:
            raise LeaseLost
        self.progress = progress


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
