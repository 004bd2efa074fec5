"""What a person's sessions show for each day, before it is compared with any prescription."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.adherence import overlaps
from kinetune_core.adherence.overlaps import TimedSet
from kinetune_core.jobs import service as jobs
from kinetune_core.people.table import Person
from kinetune_core.recordings.schemas import Summary
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions.table import Analysis
from kinetune_ml.signals.signal import MAX_SPAN_S

#: A session with less signal than this, and no set, was started by accident and says nothing about the day.
MIN_SIGNAL_S = 10
#: A SQL expression for a recording's seconds of signal, without its gaps.
SIGNAL_S = Recording.sample_count / Recording.rate_hz


@dataclass
class DayLog:
    recordings: list[str] = field(default_factory=list)
    sets: list[TimedSet] = field(default_factory=list)
    unsure: list[TimedSet] = field(default_factory=list)
    unknown_s: float = 0
    has_enough_signal: bool = False
    is_pending: bool = False
    #: The recordings that could not be analysed.
    failed: list[str] = field(default_factory=list)
    #: Seconds of sets that two recordings share, keyed by (recording they count in, recording they are left out of).
    repeated_s: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))

    def include(self, recording_id: str) -> None:
        if recording_id not in self.recordings:
            self.recordings.append(recording_id)


class _SessionRow(NamedTuple):
    """What adherence reads of one session."""

    id: str
    started_at: datetime
    has_time_of_day: bool
    sample_count: int
    signal_s: float
    is_long_enough: bool
    signal_removed: bool
    summary: Summary | None
    is_analysed: bool
    job_state: str | None

    @property
    def has_enough_signal(self) -> bool:
        return self.signal_s >= MIN_SIGNAL_S

    @property
    def has_failed(self) -> bool:
        """Whether its analysis failed, or cannot be made: the signal is in fragments, or was deleted too soon."""
        is_in_fragments = not self.is_long_enough and self.has_enough_signal
        return self.job_state == "failed" or is_in_fragments or (self.awaits_analysis and self.signal_removed)

    @property
    def awaits_analysis(self) -> bool:
        return self.is_long_enough and not self.is_analysed


def read(db: Session, person: Person, start: date, end: date) -> dict[date, DayLog]:
    """Return the logs of the days from `start` to `end`. A set is on the day that it began, whenever it arrived."""
    logs: dict[date, DayLog] = defaultdict(DayLog)
    zone = person.zone

    def log_at(time_s: float) -> DayLog:
        return logs[datetime.fromtimestamp(time_s, zone).date()]

    sessions = _sessions(db, person, start, end)
    for session in sessions:
        _add_session_status(log_at(session.started_at.timestamp()), session)
    for comparable in _group_by_clock(sessions):
        for session, unknown_s in zip(comparable, _unknown_counted_once(comparable), strict=True):
            log_at(session.started_at.timestamp()).unknown_s += unknown_s
        sets, repeats = overlaps.counted_once(each for session in comparable for each in _timed_sets(session))
        for each in sets:
            log = log_at(each.start_s)
            (log.unsure if each.is_unsure else log.sets).append(each)
            log.include(each.recording)
        for repeat in repeats:
            log_at(repeat.start_s).repeated_s[repeat.counted_in, repeat.left_out_of] += repeat.seconds
    return logs


def _sessions(db: Session, person: Person, start: date, end: date) -> list[_SessionRow]:
    """Read, oldest first, each session that may have a set on these days, or one that overlaps such a set."""
    earliest = datetime.combine(start, time(), person.zone) - timedelta(seconds=MAX_SPAN_S)
    latest = datetime.combine(end + timedelta(days=2), time(), person.zone)
    query = (
        select(Recording.id, Recording.started_at, Recording.has_time_of_day, Recording.sample_count)
        .add_columns(SIGNAL_S, Recording.is_long_enough, Recording.signal_removed)
        .add_columns(Recording.summary, Analysis.recording_key.is_not(None), jobs.latest_analysis_state())
        .outerjoin(Analysis)
        .where(Recording.person_key == person.key, Recording.purpose == "session")
        .where(Recording.started_at.between(earliest, latest))
        .order_by(Recording.started_at, Recording.key)
    )
    return [_SessionRow(*row) for row in db.execute(query)]


def _add_session_status(log: DayLog, session: _SessionRow) -> None:
    log.include(session.id)
    log.has_enough_signal |= session.has_enough_signal
    if session.has_failed:
        log.failed.append(session.id)
    elif session.awaits_analysis:
        log.is_pending = True


def _group_by_clock(sessions: Sequence[_SessionRow]) -> list[list[_SessionRow]]:
    """Group the sessions whose times can be compared.

    Those that were given only a day all seem to begin at midnight. Of those, only copies of one recording overlap.
    """
    groups: dict[int | None, list[_SessionRow]] = defaultdict(list)
    for session in sessions:
        groups[None if session.has_time_of_day else session.sample_count].append(session)
    return list(groups.values())


def _unknown_counted_once(sessions: Sequence[_SessionRow]) -> list[float]:
    """Return each session's seconds of unknown movement, scaled down by its overlap with earlier sessions."""
    counted, covered_until_s = [], 0.0
    for session in sessions:
        start_s = session.started_at.timestamp()
        end_s = start_s + session.signal_s
        new_share = min(max(end_s - covered_until_s, 0) / session.signal_s, 1)
        counted.append(new_share * session.summary.unknown_s if session.summary else 0)
        if session.summary:
            covered_until_s = max(covered_until_s, end_s)
    return counted


def _timed_sets(session: _SessionRow) -> list[TimedSet]:
    if session.summary is None:
        return []
    sets = []
    for is_unsure, own in ((False, session.summary.sets), (True, session.summary.unsure)):
        for each in own:
            start_s = session.started_at.timestamp() + each.start_s
            end_s = start_s + each.seconds
            sets.append(
                TimedSet(session.id, each.activity, start_s, end_s, each.repetitions, each.corrected, is_unsure)
            )
    return sets
