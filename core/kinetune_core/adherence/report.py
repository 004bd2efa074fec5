from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from kinetune_core.adherence.schemas import (
    Adherence,
    AdherenceDay,
    AdherenceRequest,
    AdherenceWeek,
    ExerciseDay,
    ExerciseWeek,
    PrescriptionView,
    Status,
    UnsureSet,
)
from kinetune_core.adherence.table import Prescription
from kinetune_core.errors import Invalid
from kinetune_core.jobs.table import Job
from kinetune_core.people.table import Person
from kinetune_core.recordings.schemas import SetDone, Summary
from kinetune_core.recordings.table import Recording
from kinetune_ml.signals.signal import MAX_SPAN_S

MAX_DAYS = 1100
#: A count may be one out, and short rests join sets, so a day is judged by its total, and this share of it will do.
_ENOUGH = 0.9
_LEAST_UNKNOWN_S = 10
DAY, WEEK = timedelta(days=1), timedelta(days=7)


@dataclass
class _Logged:
    recordings: list[str] = field(default_factory=list)
    sets: dict[str, list[SetDone]] = field(default_factory=lambda: defaultdict(list))
    unsure: list[UnsureSet] = field(default_factory=list)
    unknown_s: float = 0
    is_pending: bool = False

    def include(self, recording_id: str) -> None:
        if recording_id not in self.recordings:
            self.recordings.append(recording_id)


def report(db: Session, person: Person, request: AdherenceRequest) -> Adherence:
    end = request.end or person.today
    start = request.start or _monday(end) - 3 * WEEK
    if not 0 <= (end - start).days < MAX_DAYS:
        raise Invalid("invalid_request", f"start must not be after end, nor more than {MAX_DAYS:,} days before it.")
    whole = days(db, person, _monday(start), _monday(end) + WEEK - DAY)
    undated = select(func.count()).where(
        Recording.person_key == person.key, Recording.started_at.is_(None), Recording.purpose == "session"
    )
    return Adherence(
        time_zone=person.time_zone,
        today=person.today,
        days=[day for day in whole if start <= day.date <= end],
        weeks=[_week(whole[at : at + 7]) for at in range(0, len(whole), 7)],
        undated_sessions=db.scalar(undated) or 0,
    )


def days(db: Session, person: Person, start: date, end: date) -> list[AdherenceDay]:
    """Each set counts on the day that it began, whenever it was uploaded, against that day's prescription."""
    logged, prescribed = _logged(db, person, start, end), prescriptions_between(db, person, start, end)
    views = {each.key: PrescriptionView.model_validate(each) for each in prescribed}
    dates = (start + DAY * number for number in range((end - start).days + 1))
    return [_day(day, logged[day], [views[each.key] for each in prescribed if each.applies_on(day)]) for day in dates]


def prescriptions_between(db: Session, person: Person, start: date, end: date) -> Sequence[Prescription]:
    query = select(Prescription).where(
        Prescription.person_key == person.key,
        Prescription.starts_on <= end,
        func.coalesce(Prescription.ends_on, end) >= start,
    )
    return db.scalars(query.order_by(Prescription.activity)).all()


def share_done(sevenths: Mapping[str, int], done: Mapping[str, int]) -> float | None:
    """Of the days that were asked for. Each day that a prescription applies adds its days a week to `sevenths`."""
    asked = {activity: _days_asked(own) for activity, own in sevenths.items()}
    total = sum(asked.values())
    return round(sum(min(days, done[activity]) for activity, days in asked.items()) / total, 3) if total else None


def _days_asked(sevenths: int) -> int:
    """A prescription that applied for part of the week asks for that part of its days."""
    return round(sevenths / 7)


def _logged(db: Session, person: Person, start: date, end: date) -> dict[date, _Logged]:
    zone = person.zone
    after, before = (datetime.combine(day, time(), zone) for day in (start, end + DAY))
    failed = select(Job.key).where(Job.recording_key == Recording.key, Job.state == "failed").exists()
    can_be_analysed = Recording.is_long_enough & ~Recording.signal_removed & ~failed
    query = select(Recording.id, Recording.started_at, Recording.summary, Recording.duration_s, can_be_analysed).where(
        Recording.person_key == person.key,
        Recording.started_at.between(after - timedelta(seconds=MAX_SPAN_S), before),
        Recording.purpose == "session",
    )
    logged: dict[date, _Logged] = defaultdict(_Logged)
    for recording_id, started_at, stored, duration_s, is_analysable in db.execute(query.order_by(Recording.started_at)):
        assert started_at
        summary = Summary.model_validate(stored or {"sets": [], "unknown_s": 0 if is_analysable else duration_s})
        first = logged[started_at.astimezone(zone).date()]
        first.include(recording_id)
        first.unknown_s += summary.unknown_s
        first.is_pending |= stored is None and is_analysable
        for done in summary.sets:
            own = logged[_date_of(done, started_at, zone)]
            own.sets[done.activity].append(done)
            own.include(recording_id)
        for doubted in summary.unsure:
            own = logged[_date_of(doubted, started_at, zone)]
            own.unsure.append(UnsureSet(recording=recording_id, **doubted.model_dump(exclude={"start_s"})))
            own.include(recording_id)
    return logged


def _date_of(done: SetDone, session_started_at: datetime, zone: ZoneInfo) -> date:
    return (session_started_at + timedelta(seconds=done.start_s)).astimezone(zone).date()


def _day(day: date, logged: _Logged, prescribed: list[PrescriptionView]) -> AdherenceDay:
    recognised_s = sum(each.seconds for own in logged.sets.values() for each in own)
    otherwise: Status = "pending" if logged.is_pending else "not_done" if logged.recordings else "no_data"
    if otherwise == "not_done" and logged.unknown_s > max(_LEAST_UNKNOWN_S, recognised_s):
        otherwise = "unrecognised"
    asked = dict.fromkeys(sorted(logged.sets)) | {each.activity: each for each in prescribed}
    exercises = [_exercise(name, logged, own, otherwise) for name, own in sorted(asked.items())]
    is_done = all(each.status == "done" for each in exercises)
    return AdherenceDay(
        date=day,
        status=_status(bool(logged.sets), is_done, bool(logged.unsure), otherwise),
        recordings=logged.recordings,
        recognised_s=round(recognised_s, 1),
        unknown_s=round(logged.unknown_s, 1),
        exercises=exercises,
        unsure=logged.unsure,
    )


def _status(has_sets: bool, is_enough: bool, has_unsure: bool, otherwise: Status) -> Status:
    """An unsure set earns nothing, but while it awaits review the exercise is not called "not done"."""
    if has_sets:
        return "done" if is_enough else "partial"
    return "unrecognised" if has_unsure and otherwise == "not_done" else otherwise


def _exercise(activity: str, logged: _Logged, asked: PrescriptionView | None, otherwise: Status) -> ExerciseDay:
    sets = logged.sets.get(activity, [])
    unsure_sets = sum(each.activity == activity for each in logged.unsure)
    repetitions, seconds = sum(each.repetitions or 0 for each in sets), sum(each.seconds for each in sets)
    is_enough = asked is None or (repetitions if asked.repetitions else seconds) >= (
        _ENOUGH * asked.sets * (asked.repetitions or asked.seconds or 0) - 1e-9
    )
    return ExerciseDay(
        activity=activity,
        status=_status(bool(sets), is_enough, unsure_sets > 0, otherwise),
        prescription=asked,
        sets=[each.repetitions for each in sets],
        repetitions=repetitions,
        seconds=round(seconds, 1),
        unsure_sets=unsure_sets,
    )


def _week(seven: list[AdherenceDay]) -> AdherenceWeek:
    sevenths: Counter[str] = Counter()
    done: Counter[str] = Counter()
    for each in (each for day in seven for each in day.exercises):
        if each.prescription:
            sevenths[each.activity] += each.prescription.days_per_week
            done[each.activity] += each.status == "done"
    exercises = [
        ExerciseWeek(activity=name, days_prescribed=_days_asked(own), days_done=done[name])
        for name, own in sorted(sevenths.items())
    ]
    return AdherenceWeek(starts_on=seven[0].date, exercises=exercises, share_done=share_done(sevenths, done))


def _monday(day: date) -> date:
    return day - DAY * day.weekday()
