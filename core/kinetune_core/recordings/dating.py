"""When a recording was made. That is never guessed from when it arrived."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from kinetune_core.db.columns import now
from kinetune_core.recordings.schemas import DateStatus
from kinetune_ml.reading import Reading

#: A clock that was never set starts in 1970, 2000 or 2010.
_EARLIEST = datetime(2010, 2, 1, tzinfo=UTC)
_CLOCK_SLACK = timedelta(days=1)


def claimed(reading: Reading) -> tuple[datetime, ...]:
    """What the sender says comes before what the data says."""
    return (reading.hints.started_at,) if reading.hints.started_at else reading.dates


def in_zone(date: datetime, time_zone: str) -> datetime:
    return date if date.tzinfo else date.replace(tzinfo=ZoneInfo(time_zone))


def judged(dates: tuple[datetime, ...], time_zone: str) -> tuple[datetime | None, DateStatus]:
    plausible = [date for each in dates if _EARLIEST <= (date := in_zone(each, time_zone)) <= now() + _CLOCK_SLACK]
    if len(plausible) == 1:
        return plausible[0].astimezone(UTC), "known"
    return None, "ambiguous" if plausible else "implausible" if dates else "missing"
