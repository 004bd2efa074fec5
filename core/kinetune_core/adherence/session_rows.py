"""What adherence reads of each session, and whether that session is analysed, awaited or failed."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.table import Job
from kinetune_core.people.table import Person
from kinetune_core.recordings.schemas import StoredSummary
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.table import Analysis

#: A session with less signal than this, and no set, was started by accident and says nothing about the day.
_MIN_SIGNAL_S = 10
HAS_ENOUGH_SIGNAL: ColumnElement[bool] = Recording.sample_count >= _MIN_SIGNAL_S * Recording.rate_hz


class SessionRow(NamedTuple):
    id: str
    person_key: int
    started_at: datetime
    has_time_of_day: bool
    checksum: int | None
    has_enough_signal: bool
    is_long_enough: bool
    signal_removed: bool
    summary: StoredSummary | None
    is_analysed: bool
    job_state: str | None

    @property
    def has_failed(self) -> bool:
        """Whether its analysis failed, or cannot be made: the signal is in fragments, or was deleted too soon."""
        is_in_fragments = not self.is_long_enough and self.has_enough_signal
        return self.job_state == "failed" or is_in_fragments or (self.awaits_analysis and self.signal_removed)

    @property
    def awaits_analysis(self) -> bool:
        return self.is_long_enough and not self.is_analysed


_ROWS: Select[Any] = (
    select(Recording.id, Recording.person_key, Recording.started_at, Recording.has_time_of_day, Recording.checksum)
    .add_columns(HAS_ENOUGH_SIGNAL, Recording.is_long_enough, Recording.signal_removed, Recording.summary)
    .add_columns(Analysis.recording_key.is_not(None), jobs.latest_analysis_state())
    .outerjoin(Analysis)
    .where(Recording.purpose == "session")
)


def of_person(db: Session, person: Person, earliest: datetime, latest: datetime) -> list[SessionRow]:
    """Return the sessions that began between two times, oldest first."""
    query = _ROWS.where(Recording.person_key == person.key, Recording.started_at.between(earliest, latest))
    return [SessionRow._make(row) for row in db.execute(query.order_by(Recording.started_at, Recording.key))]


def without_result(db: Session, whose: ColumnElement[bool], since: datetime) -> list[SessionRow]:
    """Return some people's sessions since a time that have failed or await their analysis."""
    ever_failed = select(Job.recording_key).filter_by(kind="analyse", state="failed")
    query = _ROWS.where(
        Recording.person_key.in_(select(Person.key).where(whose)),
        Recording.started_at > since,
        Analysis.recording_key.is_(None) | Recording.key.in_(ever_failed),
    )
    rows = (SessionRow._make(row) for row in db.execute(query))
    return [row for row in rows if row.has_failed or row.awaits_analysis]
