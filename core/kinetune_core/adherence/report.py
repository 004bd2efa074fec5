"""A person's adherence over a period, by day and by week."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from kinetune_core.adherence import day_logs, days, dose, prescriptions
from kinetune_core.adherence.schemas import (
    Adherence,
    AdherenceDay,
    AdherenceRequest,
    AdherenceWeek,
    Frequency,
    PrescriptionView,
)
from kinetune_core.errors import Invalid
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording

MAX_DAYS = 1100
DAY = timedelta(days=1)
WEEK = timedelta(days=7)


def report(db: Session, person: Person, request: AdherenceRequest) -> Adherence:
    end = request.end or person.today
    start = request.start or _monday(end) - 3 * WEEK
    if not 0 <= (end - start).days < MAX_DAYS:
        raise Invalid("invalid_request", f"start must not be after end, nor more than {MAX_DAYS:,} days before it.")
    first_monday, last_sunday = _monday(start), _monday(end) + WEEK - DAY
    whole_weeks = judged_days(db, person, first_monday, last_sunday)
    frequencies = [each.frequency for each in prescriptions.between(db, person, first_monday, last_sunday)]
    undated = select(func.count()).where(
        Recording.person_key == person.key, Recording.started_at.is_(None), Recording.purpose == "session"
    )
    return Adherence(
        time_zone=person.time_zone,
        today=person.today,
        days=[day for day in whole_weeks if start <= day.date <= end],
        weeks=[_week(whole_weeks[at : at + 7], frequencies) for at in range(0, len(whole_weeks), 7)],
        undated_sessions=db.scalar(undated) or 0,
    )


def judged_days(db: Session, person: Person, start: date, end: date) -> list[AdherenceDay]:
    """Return each day from `start` to `end`, judged against the prescriptions that applied on it."""
    logs = day_logs.read(db, person, start, end)
    prescribed = [PrescriptionView.model_validate(each) for each in prescriptions.between(db, person, start, end)]
    dates = (start + DAY * number for number in range((end - start).days + 1))
    return [days.judge(day, logs[day], [each for each in prescribed if each.applies_on(day)]) for day in dates]


def days_done(judged: Iterable[AdherenceDay]) -> dict[str, list[int]]:
    """Return, for each activity, the ordinals of the days on which its prescription was met."""
    done = defaultdict(list)
    for day in judged:
        for exercise in day.exercises:
            if exercise.status == "done":
                done[exercise.activity].append(day.date.toordinal())
    return dict(done)


def _week(seven_days: list[AdherenceDay], frequencies: list[Frequency]) -> AdherenceWeek:
    monday = seven_days[0].date
    exercises = dose.of_week(monday.toordinal(), frequencies, days_done(seven_days))
    return AdherenceWeek(starts_on=monday, exercises=exercises, share_done=dose.share_done(exercises))


def _monday(day: date) -> date:
    return day - DAY * day.weekday()
