"""Adherence as CSV, for a spreadsheet."""

import csv
import io
from collections import Counter
from typing import Any

from kinetune_core.adherence.schemas import Adherence, AdherenceDay, ExerciseDay

_DAY_HEADER = "date,exercise,status,sets,repetitions,seconds,prescribed_sets,prescribed_repetitions,prescribed_seconds"
_WEEK_HEADER = "week_starting,exercise,days_done,days_prescribed"


def by_day(adherence: Adherence, with_unsure: bool) -> str:
    """Write a row for each day and exercise.

    `with_unsure` adds a column, and a row for each exercise that has nothing but unsure sets.
    """
    rows: list[list[Any]] = []
    for day in adherence.days:
        exercises = day.exercises + (_only_unsure(day) if with_unsure else [])
        if not exercises:
            rows.append([day.date, "", day.status, *[""] * 6, 0])
        for each in exercises:
            done = [len(each.sets), each.repetitions, each.seconds]
            asked = [getattr(each.prescription, name, None) for name in ("sets", "repetitions", "seconds")]
            rows.append([day.date, each.activity, each.status, *done, *asked, each.unsure_sets])
    if with_unsure:
        return _written(f"{_DAY_HEADER},unsure_sets", rows)
    return _written(_DAY_HEADER, [row[:-1] for row in rows])


def _only_unsure(day: AdherenceDay) -> list[ExerciseDay]:
    """Return the exercises that were neither prescribed nor credited, but have sets that await review."""
    listed = {each.activity for each in day.exercises}
    counts = Counter(each.activity for each in day.unsure if each.activity not in listed)
    return [
        ExerciseDay(
            activity=activity,
            status="unrecognised",
            prescription=None,
            sets=[],
            repetitions=0,
            seconds=0,
            unsure_sets=count,
        )
        for activity, count in sorted(counts.items())
    ]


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
    """Escape a name that begins like a formula, which a spreadsheet would run."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
