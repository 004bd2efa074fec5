"""Who is falling behind. Each person's row keeps their last four weeks in brief, so the list reads nothing else.

Days are kept by their ordinals. Time passing only drops days, so the row changes only when the person's data does.
"""

from collections import Counter, defaultdict
from datetime import date
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from kinetune_core.adherence import report as service
from kinetune_core.adherence.schemas import AdherenceDay, Concern, Standing, Standings, StandingsRequest
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording

_BEHIND, _SILENT_DAYS = 0.6, 7
#: Recognition has fallen if its share dropped by this much, with this many seconds of movement on both sides.
_FALL, _LEAST_MOVED_S = 0.2, 30


class _Asked(NamedTuple):
    activity: str
    days_per_week: int
    first_day: int
    last_day: int


class _Moved(NamedTuple):
    day: int
    recognised_s: int
    unknown_s: int


class _Brief(msgspec.Struct):
    asked: list[_Asked] = []
    #: The days on which each prescribed activity was done.
    done: dict[str, list[int]] = {}
    moved: list[_Moved] = []
    last_day: int = 0


def refresh(db: Session, person: Person) -> None:
    """Call after a change to a locked person's sessions, prescriptions or time zone."""
    today = person.today
    # A phone's clock may be up to a day ahead.
    days = service.days(db, person, today - 4 * service.WEEK, today + service.DAY)
    asked = [
        _Asked(each.activity, each.days_per_week, each.starts_on.toordinal(), (each.ends_on or date.max).toordinal())
        for each in service.prescriptions_between(db, person, today - service.WEEK, date.max)
    ]
    done: dict[str, list[int]] = defaultdict(list)
    for day in days[-9:]:
        for each in day.exercises:
            if each.prescription and each.status == "done":
                done[each.activity].append(day.date.toordinal())
    moved = [_moved(day) for day in days if day.recordings]
    last = db.scalar(select(func.max(Recording.started_at)).filter_by(person_key=person.key, purpose="session"))
    last_day = last.astimezone(person.zone).toordinal() if last else 0
    person.standing = msgspec.to_builtins(_Brief(asked, done, moved, last_day))


def _moved(day: AdherenceDay) -> _Moved:
    """Unsure sets count as movement that was not recognised."""
    unsure_s = sum(each.seconds for each in day.unsure)
    return _Moved(day.date.toordinal(), round(day.recognised_s), round(day.unknown_s + unsure_s))


def of_cohort(db: Session, cohort: Cohort, request: StandingsRequest) -> Standings:
    query = select(Person.id, Person.support_revision, Person.share_for_training, Person.time_zone, Person.standing)
    query = query.where(Person.cohort_key == cohort.key)
    if search := request.search.strip().replace("\0", ""):
        query = query.where(Person.id.icontains(search, autoescape=True))
    at, standings = now(), []
    for person, revision, shares, zone, kept in db.execute(query):
        brief, today = msgspec.convert(kept or {}, _Brief), at.astimezone(ZoneInfo(zone)).toordinal()
        standings.append(_judged(brief, today, person, enrolled=revision > 0, shares=shares))
    standings.sort(
        key=lambda each: (-len(each.concerns), not each.enrolled, each.share_done is None, each.share_done, each.person)
    )
    total, end = len(standings), request.cursor + request.limit
    return Standings(items=standings[request.cursor : end], total=total, next=str(end) if end < total else None)


def _judged(brief: _Brief, today: int, person: str, *, enrolled: bool, shares: bool) -> Standing:
    first, sevenths = today - 7, Counter[str]()
    for each in brief.asked:
        sevenths[each.activity] += each.days_per_week * max(
            0, min(each.last_day + 1, today) - max(each.first_day, first)
        )
    done = {activity: sum(first <= day < today for day in brief.done.get(activity, ())) for activity in sevenths}
    share = service.share_done(sevenths, done)
    recent = _recognised([each for each in brief.moved if each.day >= first])
    before = _recognised([each for each in brief.moved if today - 28 <= each.day < first])
    is_due = any(each.first_day <= today - _SILENT_DAYS and each.last_day >= today for each in brief.asked)
    is_silent = is_due and brief.last_day < today - _SILENT_DAYS
    concerns: dict[Concern, bool] = {
        "silent": is_silent,
        "behind": share is not None and share < _BEHIND and not is_silent,
        "recognised_less": recent is not None and before is not None and recent < before - _FALL,
    }
    return Standing(
        person=person,
        enrolled=enrolled,
        share_for_training=shares,
        share_done=share,
        last_session_on=date.fromordinal(brief.last_day) if brief.last_day else None,
        recognised=recent,
        recognised_before=before,
        concerns=[name for name, is_so in concerns.items() if is_so],
    )


def _recognised(moved: list[_Moved]) -> float | None:
    known_s, unknown_s = sum(each.recognised_s for each in moved), sum(each.unknown_s for each in moved)
    return round(known_s / (known_s + unknown_s), 3) if known_s + unknown_s >= _LEAST_MOVED_S else None
