"""Parsing dates, as people and devices write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
from dateutil import parser

#: Seconds since 1970 within this range, 1985 to 2286, are a date. A smaller number counts from some other start.
_EPOCH_S = (5e8, 1e10)
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0}
_NO_DATE = datetime(1, 1, 1)  # noqa: DTZ001


def from_epoch(seconds: float) -> datetime | None:
    """Return the date of a time in seconds since 1970, or `None` if the number is not plausibly one."""
    return datetime.fromtimestamp(seconds, UTC) if _EPOCH_S[0] < seconds < _EPOCH_S[1] else None


def epoch_scale(value: float) -> float:
    """Return the seconds in one unit of a time since 1970. Its size shows whether it is in s, ms, µs or ns."""
    return float(1000.0 ** -np.searchsorted([1e11, 1e14, 1e17], abs(value)))


def parse_date(text: str, *, day_first: bool) -> datetime | None:
    """Parse a date, a time of day or both, or return `None`. A time of day alone falls in the year 1."""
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


def possible_dates(text: str, day_first: bool | None = None) -> tuple[datetime, ...]:
    """Return each date that the text could be: none, one, or two where day and month could change places."""
    orders = (False, True) if day_first is None else (day_first,)
    found = (parse_date(text, day_first=order) for order in orders)
    return tuple(dict.fromkeys(date for date in found if date and 1 < date.year < 9999))


def parse_start(value: Any) -> Any:
    """Parse a `started_at` that is text or a time since 1970. Any other value is left for Pydantic to validate."""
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
    dates = possible_dates(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", value))
    if len(dates) != 1:
        cause = "day and month could be either way round" if dates else "not a date"
        raise ValueError(f"{cause}; write it as 2026-03-14T09:30:00Z")
    return dates[0]
