"""Dates as people and devices spell them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
from dateutil import parser

#: Seconds since 1970 within these are a date. A smaller number counts from some other start.
_EPOCH_S = (5e8, 1e10)
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0}
_NO_DATE = datetime(1, 1, 1)  # noqa: DTZ001


def from_epoch(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if _EPOCH_S[0] < seconds < _EPOCH_S[1] else None


def epoch_scale(value: float) -> float:
    """The seconds in one unit of a time since 1970, which shows its unit by its size."""
    return float(1000.0 ** -np.searchsorted([1e11, 1e14, 1e17], abs(value)))


def parse_date(text: str, *, day_first: bool) -> datetime | None:
    """A date, a time of day or both. A time of day alone falls in the year 1."""
    # To dateutil, as to POSIX, UTC+2 is west of Greenwich. To every app it is east.
    text = re.sub(r"(?:UTC|GMT)(?=[-+Z])", "", text.strip().upper()[:80])
    text = re.sub(r"(?<=\d)[_T ](\d\d)[-.](\d\d)[-.](\d\d)\b", r" \1:\2:\3", text)
    is_year_first = bool(re.match(r"\d{4}", text))
    day_first = not is_year_first and (day_first or bool(re.match(r"\d\d?\.\d\d?\.", text)))
    with suppress(ValueError, ArithmeticError):
        parsed = parser.parse(
            text, default=_NO_DATE, dayfirst=day_first, tzinfos=lambda name, offset: _ZONES.get(name, offset)
        )
        parsed.utcoffset()
        return parsed
    return None


def readings_of(text: str, day_first: bool | None = None) -> tuple[datetime, ...]:
    """Each date that the text could be: none, one, or two where day and month could change places."""
    found = (parse_date(text, day_first=each) for each in ((False, True) if day_first is None else (day_first,)))
    return tuple(dict.fromkeys(date for date in found if date and 1 < date.year < 9999))


def parse_start(value: Any) -> Any:
    """A `started_at`: text, or a time since 1970."""
    if isinstance(value, int | float) or (isinstance(value, str) and re.fullmatch(r"\d{9,19}(\.\d+)?|0", value)):
        if not 0 <= float(value) < 1e19:
            raise ValueError("not a time since 1970")
        return datetime.fromtimestamp(float(value) * epoch_scale(float(value)), UTC)
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        if 1 < (date := datetime.fromisoformat(value)).year < 9999:
            return date
    # A plus that was not escaped in a query arrives as a space.
    dates = readings_of(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", value))
    if len(dates) != 1:
        cause = "day and month could be either way round" if dates else "not a date"
        raise ValueError(f"{cause}; write it as 2026-03-14T09:30:00Z")
    return dates[0]
