"""When a recording was made. That is never guessed from when it arrived."""

from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.db.columns import now
from kinetune_core.people.table import Person
from kinetune_core.recordings.schemas import DateStatus
from kinetune_core.recordings.table import Recording
from kinetune_ml.reading import Reading

#: A clock that was never set starts in 1970, 2000 or 2010.
_EARLIEST = datetime(2010, 2, 1, tzinfo=UTC)
#: A phone's clock may be this far ahead.
_CLOCK_SLACK = timedelta(days=1)


class JudgedDate(NamedTuple):
    status: DateStatus
    started_at: datetime | None = None
    has_time_of_day: bool = True

    def apply_to(self, recording: Recording) -> None:
        recording.date_status = self.status
        recording.started_at = self.started_at
        recording.has_time_of_day = self.has_time_of_day


def claimed_dates(reading: Reading) -> tuple[datetime, ...]:
    """Return the `started_at` that the sender gave or, without one, every possible reading of the data's own date."""
    return (reading.hints.started_at,) if reading.hints.started_at else reading.dates


def in_zone(date: datetime, time_zone: str) -> datetime:
    """Take a date that names no time zone to be in this one."""
    return date if date.tzinfo else date.replace(tzinfo=ZoneInfo(time_zone))


def judge(dates: tuple[datetime, ...], time_zone: str) -> JudgedDate:
    """Return the one date that is plausible, or else why there is none."""
    plausible = [date for date in dates if _EARLIEST <= in_zone(date, time_zone) <= now() + _CLOCK_SLACK]
    if not dates:
        return JudgedDate("missing")
    if len(plausible) != 1:
        return JudgedDate("ambiguous" if plausible else "implausible")
    [date] = plausible
    # A day that was given alone is read as midnight, with no time zone.
    is_day_alone = date.tzinfo is None and date.time() == time()
    return JudgedDate("known", in_zone(date, time_zone).astimezone(UTC), has_time_of_day=not is_day_alone)


def keep_days(db: Session, person: Person, new_zone: ZoneInfo) -> None:
    """Keep the recordings that were given only a day on that day, when a person is about to change time zone."""
    for recording in db.scalars(select(Recording).filter_by(person_key=person.key, has_time_of_day=False)):
        assert recording.started_at
        recording.started_at = recording.started_at.astimezone(person.zone).replace(tzinfo=new_zone)
