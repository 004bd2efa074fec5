"""Who is falling behind. Each person's row keeps their last four weeks in brief, so the list reads nothing else.

Days are kept by their ordinals. Time passing only drops days, so the row changes only when the person's data does.
"""

from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from kinetune_core.adherence import service
from kinetune_core.adherence.schemas import Standings, StandingsRequest
from kinetune_core.columns import now
from kinetune_core.tables import Cohort, Person, Recording

_BEHIND, _SILENT_DAYS = 0.6, 7
#: Recognition has fallen if its share dropped by this much, with this many seconds of movement on both sides.
_FALL, _LEAST_MOVED_S = 0.2, 30
_NOTHING: dict[str, Any] = {"asked": [], "done": {}, "moved": [], "last": None}


def refresh(db: Session, person: Person) -> None:
    """Call after a change to a locked person's sessions, prescriptions or time zone."""
    today = person.today
    # A phone's clock may be up to a day ahead.
    days = service.days(db, person, today - 4 * service.WEEK, today + service.DAY)
    done: dict[str, list[int]] = {}
    for day in days[-9:]:
        for each in day.exercises:
            if each.prescription and each.status == "done":
                done.setdefault(each.activity, []).append(day.date.toordinal())
    last = db.scalar(select(func.max(Recording.started_at)).filter_by(person_key=person.key, purpose="session"))
    person.standing = {
        "asked": [
            [each.activity, each.days_per_week, each.starts_on.toordinal(), (each.ends_on or date.max).toordinal()]
            for each in service.prescriptions_between(db, person, today - service.WEEK, date.max)
        ],
        "done": done,
        "moved": [
            [day.date.toordinal(), round(day.recognised_s), round(day.unknown_s)] for day in days if day.recordings
        ],
        "last": last and last.astimezone(person.zone).toordinal(),
    }


def of_cohort(db: Session, cohort: Cohort, request: StandingsRequest) -> Standings:
    query = select(Person.id, Person.support_revision, Person.share_for_training, Person.time_zone, Person.standing)
    query = query.where(Person.cohort_key == cohort.key)
    if search := request.search.strip().replace("\0", ""):
        query = query.where(Person.id.icontains(search, autoescape=True))
    at = now()
    rows: list[dict[str, Any]] = [
        {"person": person, "enrolled": revision > 0, "share_for_training": shares}
        | _judged(kept or _NOTHING, at.astimezone(ZoneInfo(zone)).toordinal())
        for person, revision, shares, zone, kept in db.execute(query)
    ]
    rows.sort(
        key=lambda row: (
            -len(row["concerns"]),
            not row["enrolled"],
            row["share_done"] is None,
            row["share_done"],
            row["person"],
        )
    )
    end = request.cursor + request.limit
    return Standings.model_validate(
        {"items": rows[request.cursor : end], "total": len(rows), "next": str(end) if end < len(rows) else None}
    )


def _judged(kept: dict[str, Any], today: int) -> dict[str, Any]:
    first, sevenths = today - 7, dict[str, int]()
    for activity, days_per_week, starts, ends in kept["asked"]:
        sevenths[activity] = sevenths.get(activity, 0) + days_per_week * max(
            0, min(ends + 1, today) - max(starts, first)
        )
    share = service.share_done(
        (round(own / 7), sum(first <= day < today for day in kept["done"].get(name, ())))
        for name, own in sevenths.items()
    )
    recent = _recognised([each for each in kept["moved"] if each[0] >= first])
    before = _recognised([each for each in kept["moved"] if today - 28 <= each[0] < first])
    is_due = any(starts <= today - _SILENT_DAYS and ends >= today for _, _, starts, ends in kept["asked"])
    is_silent = is_due and (kept["last"] or 0) < today - _SILENT_DAYS
    concerns = {
        "silent": is_silent,
        "behind": share is not None and share < _BEHIND and not is_silent,
        "recognised_less": recent is not None and before is not None and recent < before - _FALL,
    }
    return {
        "share_done": share,
        "last_session_on": kept["last"] and date.fromordinal(kept["last"]),
        "recognised": recent,
        "recognised_before": before,
        "concerns": [name for name, is_so in concerns.items() if is_so],
    }


def _recognised(moved: list[list[int]]) -> float | None:
    known_s, unknown_s = sum(each[1] for each in moved), sum(each[2] for each in moved)
    return round(known_s / (known_s + unknown_s), 3) if known_s + unknown_s >= _LEAST_MOVED_S else None
