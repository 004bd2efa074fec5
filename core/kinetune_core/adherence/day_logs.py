"""What a person's sessions show for each day, before it is compared with any prescription."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy.orm import Session

from kinetune_core.adherence import overlaps, session_rows
from kinetune_core.adherence.overlaps import Finding, TimedSpan
from kinetune_core.adherence.session_rows import SessionRow
from kinetune_core.people.table import Person
from kinetune_ml.signals.signal import MAX_SPAN_S


@dataclass
class DayLog:
    recordings: list[str] = field(default_factory=list)
    sets: list[TimedSpan] = field(default_factory=list)
    unsure: list[TimedSpan] = field(default_factory=list)
    unknown_s: float = 0
    has_enough_signal: bool = False
    is_pending: bool = False
    #: The recordings that could not be analysed.
    failed: list[str] = field(default_factory=list)
    #: Seconds of sets that two recordings share, keyed by (recording they count in, recording they are left out of).
    repeated_s: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))

    def add_session(self, session: SessionRow) -> None:
        self._include(session.id)
        self.has_enough_signal |= session.has_enough_signal
        if session.has_failed:
            self.failed.append(session.id)
        elif session.awaits_analysis:
            self.is_pending = True

    def add_span(self, span: TimedSpan) -> None:
        self._include(span.recording)
        if span.finding is Finding.UNKNOWN:
            self.unknown_s += span.seconds
        elif span.finding is Finding.UNSURE:
            self.unsure.append(span)
        elif span.finding is not Finding.DISMISSED:
            self.sets.append(span)

    def _include(self, recording_id: str) -> None:
        if recording_id not in self.recordings:
            self.recordings.append(recording_id)


def read(db: Session, person: Person, start: date, end: date) -> dict[date, DayLog]:
    """Return the logs of the days from `start` to `end`. A set is on the day that it began, whenever it arrived."""
    logs: dict[date, DayLog] = defaultdict(DayLog)
    zone = person.zone

    def log_at(time_s: float) -> DayLog:
        return logs[datetime.fromtimestamp(time_s, zone).date()]

    # These reach each session that may have a set on those days, or one that overlaps such a set.
    earliest = datetime.combine(start, time(), zone) - timedelta(seconds=MAX_SPAN_S)
    latest = datetime.combine(end + timedelta(days=2), time(), zone)
    sessions = session_rows.of_person(db, person, earliest, latest)
    for session in sessions:
        log_at(session.started_at.timestamp()).add_session(session)
    for comparable in _group_by_clock(sessions, zone):
        spans, repeats = overlaps.counted_once(span for session in comparable for span in _timed_spans(session))
        for span in spans:
            log_at(span.start_s).add_span(span)
        for repeat in repeats:
            log_at(repeat.start_s).repeated_s[repeat.counted_in, repeat.left_out_of] += repeat.seconds
    return logs


def _group_by_clock(sessions: Sequence[SessionRow], zone: ZoneInfo) -> list[list[SessionRow]]:
    """Group the sessions whose times can be compared.

    One that was given only a day overlaps nothing but that day's copies of the same samples, and takes their time.
    """

    def content(session: SessionRow) -> tuple[date, int | str]:
        return session.started_at.astimezone(zone).date(), session.checksum or session.id

    timed = [session for session in sessions if session.has_time_of_day]
    known_starts = {content(session): session.started_at for session in timed}
    untimed = defaultdict(list)
    for session in (each for each in sessions if not each.has_time_of_day):
        if started_at := known_starts.get(content(session)):
            timed.append(session._replace(started_at=started_at))
        else:
            untimed[content(session)].append(session)
    return [timed, *untimed.values()]


def _timed_spans(session: SessionRow) -> Iterator[TimedSpan]:
    """Yield all that a session's summary says, in seconds since 1970."""
    if (summary := session.summary) is None:
        return
    origin_s = session.started_at.timestamp()
    credited = [(Finding.CORRECTED if each.corrected else Finding.CREDITED, each) for each in summary.sets]
    for finding, each in [*credited, *((Finding.UNSURE, each) for each in summary.unsure)]:
        start_s = origin_s + each.start_s
        yield TimedSpan(session.id, finding, start_s, start_s + each.seconds, each.activity, each.repetitions)
    # A summary that version 0.1.0 made has only the total of its unknown movement.
    unknown = [(0, summary.unknown_s)] if summary.unknown is None else summary.unknown
    for finding, intervals in ((Finding.DISMISSED, summary.dismissed), (Finding.UNKNOWN, unknown)):
        for start_s, end_s in intervals:
            yield TimedSpan(session.id, finding, origin_s + start_s, origin_s + end_s)
