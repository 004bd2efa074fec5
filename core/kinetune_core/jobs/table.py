from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key, PublicId, TypedJson, belongs_to
from kinetune_core.jobs.results import JobResult
from kinetune_core.people.table import Person


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "queue", "rank", "key"), KEYS_NEVER_REUSED)

    key: Mapped[Key]
    id: Mapped[PublicId]
    kind: Mapped[str]
    queue: Mapped[str]
    cohort_key: Mapped[int] = belongs_to("cohorts.key", index=True)
    person_key: Mapped[int | None] = belongs_to("people.key", index=True)
    recording_key: Mapped[int | None] = belongs_to("recordings.key", index=True)
    #: The fields of its kind's `Arguments`.
    arguments: Mapped[dict[str, JsonValue]]
    #: Equal requests share this until the job is claimed, which is how they merge.
    merge_key: Mapped[str | None] = mapped_column(unique=True)
    #: Within a queue, the lowest rank goes first.
    rank: Mapped[int]
    state: Mapped[str] = mapped_column(default="queued")
    attempt: Mapped[int] = mapped_column(default=0)
    #: The attempts that ended in an unexpected error or an expired lease. Changed data and outages do not count.
    faults: Mapped[int] = mapped_column(default=0)
    leased_until: Mapped[datetime | None]
    #: It waits until then, if that is set.
    due_at: Mapped[datetime | None]
    progress: Mapped[float] = mapped_column(default=0)
    result: Mapped[JobResult | None] = mapped_column(TypedJson(JobResult))
    error: Mapped[str | None]
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]

    cohort: Mapped[Cohort] = relationship()
    person: Mapped[Person | None] = relationship()
