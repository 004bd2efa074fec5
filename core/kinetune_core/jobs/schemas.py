from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from kinetune_core.fields import Reply
from kinetune_core.jobs.arguments import JobArguments, JobKind
from kinetune_core.jobs.results import JobResult
from kinetune_core.people.schemas import PersonRef


class Subject(NamedTuple):
    """What a job is about."""

    cohort_key: int
    person_key: int | None = None
    recording_key: int | None = None


class LeaseLost(Exception):
    """The job now belongs to a later attempt, or is cancelled or gone. This attempt's work must be rolled back."""


class Outdated(Exception):
    """What a job was working from has been deleted, relabelled or withdrawn meanwhile. It must begin again."""


@dataclass
class Attempt:
    """One worker's claim on a job. The job's body reports its progress, and the heartbeat stores that."""

    job_key: int
    job_id: str
    number: int
    arguments: JobArguments
    cohort_id: str
    person: PersonRef | None
    recording_key: int | None
    progress: float = 0.0
    is_lost: bool = False

    def report(self, progress: float) -> None:
        """Note the progress. This is also where a job that was cancelled, or taken over, stops."""
        if self.is_lost:
            raise LeaseLost
        self.progress = progress


class JobView(Reply):
    id: str
    kind: JobKind
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    attempt: int
    result: JobResult | None
    error: str | None
    created_at: datetime
    finished_at: datetime | None
