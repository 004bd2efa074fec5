"""Adherence as CSV, for a spreadsheet."""

import csv
import io
from typing import Any

from kinetune_core.adherence.schemas import Adherence

_DAY_HEADER = "date,exercise,status,sets,repetitions,seconds,prescribed_sets,prescribed_repetitions,prescribed_seconds"
_WEEK_HEADER = "week_starting,exercise,days_done,days_prescribed"


def by_day(adherence: Adherence) -> str:
    rows: list[list[Any]] = []
    for day in adherence.days:
        rows += [] if day.exercises else [[day.date, "", day.status, *[""] * 6]]
        for each in day.exercises:
            asked = (getattr(each.prescription, name, None) for name in ("sets", "repetitions", "seconds"))
            rows.append([day.date, each.activity, each.status, len(each.sets), each.repetitions, each.seconds, *asked])
    return _written(_DAY_HEADER, rows)


def by_week(adherence: Adherence) -> str:
    rows = [
        [week.starts_on, each.activity, each.days_done, each.days_prescribed]
        for week in adherence.weeks
        for each in week.exercises
    ]
    return _written(_WEEK_HEADER, rows)


def _written(header: str, rows: list[list[Any]]) -> str:
    # Without the byte order mark, Excel reads UTF-8 as a Windows code page. Every text is quoted, so that a
    # spreadsheet that splits at semicolons starts no cell inside one.
    text = io.StringIO(newline="")
    text.write(f"\ufeff{header}\r\n")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue()


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a name that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
