"""A cohort's people, with those first who need the clinician's attention."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from kinetune_core.adherence import dose, session_rows
from kinetune_core.adherence.schemas import (
    Concern,
    Frequency,
    MovedDay,
    RecentWeeks,
    Standing,
    Standings,
    StandingsRequest,
)
from kinetune_core.adherence.table import StoredStanding
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording

#: A person is behind if they did under this share of the last seven days' dose.
_MIN_SHARE_DONE = 0.6
#: Recognition has fallen if its share dropped by this much.
_RECOGNITION_FALL = 0.2
#: With less movement than this, the share that was recognised means nothing.
_MIN_MOVED_S = 30
_WEEK_IN_ANY_ZONE = timedelta(days=9)
_NO_WEEKS = RecentWeeks()

# Refreshing a standing on every upload would cost too much, so the last session's time is read from the recordings.
_LAST_SESSION_AT = (
    select(Recording.started_at)
    .where(Recording.person_key == Person.key, Recording.purpose == "session", Recording.started_at.is_not(None))
    .where(session_rows.HAS_ENOUGH_SIGNAL)
    .order_by(Recording.started_at.desc())
    .limit(1)
    .scalar_subquery()
)


def page(db: Session, cohort: Cohort, request: StandingsRequest) -> Standings:
    """Return one page of the patient list, the most urgent first."""
    whose = Person.is_member_of(cohort.key)
    if search := request.search.strip().replace("\0", ""):
        whose &= Person.id.icontains(search, autoescape=True)
    standings = sorted(of_people(db, whose), key=_urgency)
    total, end = len(standings), request.cursor + request.limit
    return Standings(items=standings[request.cursor : end], total=total, next=str(end) if end < total else None)


def of_people(db: Session, whose: ColumnElement[bool]) -> Iterator[Standing]:
    """Yield the standing of each person who meets a condition."""
    at, without_result = now(), defaultdict(list)
    for session in session_rows.without_result(db, whose, since=at - _WEEK_IN_ANY_ZONE):
        without_result[session.person_key].append(session)
    query = (
        select(Person.key, Person.id, Person.share_for_training, Person.time_zone, _LAST_SESSION_AT)
        .add_columns(StoredStanding.is_enrolled, StoredStanding.recent)
        .outerjoin(StoredStanding)
        .where(whose)
    )
    for key, person_id, shares, time_zone, last_session_at, is_enrolled, recent in db.execute(query):
        zone = ZoneInfo(time_zone)
        yield judge(
            recent or _NO_WEEKS,
            today=_ordinal(at, zone),
            last_session_day=_ordinal(last_session_at, zone) if last_session_at else 0,
            unanalysed_days={_ordinal(each.started_at, zone) for each in without_result[key]},
            failed_days={_ordinal(each.started_at, zone) for each in without_result[key] if each.has_failed},
            person=person_id,
            is_enrolled=bool(is_enrolled),
            shares=shares,
        )


def with_changed_concerns(db: Session, cohort: Cohort) -> list[str]:
    """Return the ids of the people whose concerns are no longer those that are stored with their standing."""
    whose = Person.is_member_of(cohort.key)
    stored = dict(db.execute(select(Person.id, StoredStanding.concerns).join(StoredStanding).where(whose)).all())
    return [each.person for each in of_people(db, whose) if each.concerns != stored.get(each.person, [])]


def _ordinal(time: datetime, zone: ZoneInfo) -> int:
    return time.astimezone(zone).toordinal()


def judge(
    recent: RecentWeeks,
    *,
    today: int,
    last_session_day: int,
    unanalysed_days: Collection[int],
    failed_days: Collection[int],
    person: str,
    is_enrolled: bool,
    shares: bool,
) -> Standing:
    """Return a person's row in the patient list, with its concerns.

    Days are date ordinals. `unanalysed_days` have a session with no result, and on `failed_days` none will come.
    """
    week_ago = today - 7
    # A set may be later than the start of its session, or be in a session that is very short.
    last_day = max([last_session_day, *(each.day for each in recent.moved if each.recognised_s)])
    is_silent = last_day < week_ago and _is_prescribed_throughout(recent.asked, range(week_ago, today + 1))

    share_done = dose.share_done(dose.of_week(week_ago, recent.asked, recent.done))
    # A missing analysis is not the patient's fault, so its day counts as done in deciding whether they are behind.
    best_share = _share_if_done_on(unanalysed_days, recent, week_ago) if unanalysed_days else share_done
    recognised = _share_recognised(each for each in recent.moved if each.day >= week_ago)
    before = _share_recognised(each for each in recent.moved if today - 28 <= each.day < week_ago)
    concerns: dict[Concern, bool] = {
        "silent": is_silent,
        "behind": best_share is not None and best_share < _MIN_SHARE_DONE and not is_silent,
        "recognised_less": recognised is not None and before is not None and recognised < before - _RECOGNITION_FALL,
        "analysis_failed": any(day >= week_ago for day in failed_days),
    }
    return Standing(
        person=person,
        enrolled=is_enrolled,
        share_for_training=shares,
        share_done=share_done,
        last_session_on=date.fromordinal(last_day) if last_day else None,
        recognised=recognised,
        recognised_before=before,
        concerns=[name for name, applies in concerns.items() if applies],
    )


def _is_prescribed_throughout(frequencies: Collection[Frequency], days: range) -> bool:
    return all(any(each.first_day <= day <= each.last_day for each in frequencies) for day in days)


def _share_if_done_on(days: Collection[int], recent: RecentWeeks, first_day: int) -> float | None:
    """Return the share of the week's dose that was done, supposing that every exercise was also done on `days`."""
    done = {each.activity: {*recent.done.get(each.activity, ()), *days} for each in recent.asked}
    return dose.share_done(dose.of_week(first_day, recent.asked, done))


def _share_recognised(days: Iterable[MovedDay]) -> float | None:
    recognised_s = total_s = 0
    for day in days:
        recognised_s += day.recognised_s
        total_s += day.recognised_s + day.unknown_s
    return round(recognised_s / total_s, 3) if total_s >= _MIN_MOVED_S else None


def _urgency(each: Standing) -> tuple[int, bool, bool, float, str]:
    """Return a sort key: the most concerns first, then enrolled people, then the lowest share done, then by id."""
    return -len(each.concerns), not each.enrolled, each.share_done is None, each.share_done or 0, each.person
