"""Reading a signal from a delimited text file, as people and devices save them."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.signals import Signal

_HEAD_LINES = 60
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_TIME_NAME = re.compile(r"time|date|epoch|elapsed|^(t|sec|seconds)\b")
_AXIS = re.compile(r"(?:^|[^a-z]|(?<![a-z])[agw]|acc[a-z]*|gyr[a-z]*)([xyz])(?![a-z])")
_SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


@dataclass(frozen=True, eq=False)
class Table:
    """A file's signal. `channels` are its columns' names, in lower case, if it has a header."""

    signal: Signal
    channels: tuple[str, ...] | None


def read_table(path: Path, rate_hz: float | None = None) -> Table:
    """Read a column of times, unless `rate_hz` stands for it, and the columns of samples.

    Where a header names x, y and z columns, those are the samples, and other columns are left out.
    """
    try:
        return _parse(path.read_text(encoding="utf-8-sig", errors="replace").replace("\N{MINUS SIGN}", "-"), rate_hz)
    except InputError as error:
        raise InputError(error.code, f"{path}: {error}") from None


def _parse(text: str, rate_hz: float | None) -> Table:
    frame, names = _frame(text)
    time_column = _time_column(frame, names)
    columns = [column for column in frame.columns if column != time_column]
    if names:
        columns = _signal_columns(names, columns) or [
            column for column in columns if pd.api.types.is_numeric_dtype(frame[column])
        ]
    samples = (
        frame[columns].apply(pd.to_numeric, errors="coerce")
        if frame[columns].dtypes.eq("str").any()
        else frame[columns]
    )
    values = samples.to_numpy(np.float32, na_value=np.nan)
    if (bad := ~np.isfinite(values).all(axis=1)).any():
        raise InputError("not_finite", f"Data row {bad.argmax() + 1} has a cell that is empty or not a number.")
    times = None if time_column is None else _seconds(frame[time_column], names[time_column] if names else "")
    channels = tuple(names[column] for column in columns) if names else None
    return Table(Signal.of(values, rate_hz=rate_hz, timestamps=times), channels)


def _frame(text: str) -> tuple[pd.DataFrame, list[str] | None]:
    """The rows of numbers, and the header above them, if any. Titles and empty rows are passed over."""
    lines = text.split("\n", _HEAD_LINES)[:_HEAD_LINES]
    # A comma is tried after the others, since beside them it is a decimal mark.
    for separator in ("\t", ";", "|", ",", " "):
        rows = [_cells(line, separator) for line in lines]
        first = next((index for index, row in enumerate(rows) if _is_data(row)), None)
        if first is not None:
            break
    else:
        raise InputError("unreadable", "Found no rows of three or more numbers. Save it as CSV, in UTF-8.")
    has_decimal_comma = any("," in cell for row in rows[first:] for cell in row if _NUMBER.fullmatch(cell))
    try:
        frame = pd.read_csv(
            io.StringIO(text.split("\n", first)[-1]),
            sep=r"\s+" if separator == " " else separator,
            decimal="," if has_decimal_comma else ".",
            header=None,
            skipinitialspace=True,
        )
    except pd.errors.ParserError:
        raise InputError("ragged_rows", "Its rows do not all have the same number of cells.") from None
    frame = frame.dropna(how="all").dropna(axis=1, how="all")
    above = [row for row in rows[:first] if any(row)]
    headers = [
        [name.lower() for name in row] for row in above if len(row) > frame.columns.max() and sum(map(bool, row)) >= 3
    ]
    if len(headers) > 1 and not _signal_columns(headers[-1], list(frame.columns)):
        # The last is a row of units under the names.
        return frame, [f"{name} ({unit})" for name, unit in zip(*headers[-2:], strict=False)]
    return frame, headers[-1] if headers else None


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [
            cell.strip() for cell in next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
        ]
    except csv.Error:
        return []


def _is_data(row: list[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row)
    return numbers >= 3 and 2 * numbers >= sum(map(bool, row))


def _time_column(frame: pd.DataFrame, names: list[str] | None) -> int | None:
    if names:
        named = [column for column in frame.columns if _TIME_NAME.search(names[column])]
        # Of several, such as a date and a time of day, the finest.
        return max(named, key=lambda column: frame[column].nunique(), default=None)
    first = frame.columns[0]
    has_times = not pd.api.types.is_numeric_dtype(frame[first]) or frame.shape[1] % 3 == 1
    return first if has_times else None


def _signal_columns(names: list[str], columns: list[int]) -> list[int]:
    """The columns that come in sets of x, y and z, each set in that order."""
    sets: dict[str, dict[str, int]] = {}
    for column in columns:
        if axis := _AXIS.search(name := names[column]):
            sets.setdefault(name[: axis.start(1)] + name[axis.end(1) :], {})[axis[1]] = column
    return [axes[axis] for axes in sets.values() if len(axes) == 3 for axis in "xyz"]


def _seconds(column: "pd.Series[float] | pd.Series[str]", name: str) -> Array:
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(np.float64)
        if unit := re.search(r"(?<![a-z])(ns|us|µs|ms|s)(?![a-z])", name):
            return values * _SECONDS_IN[unit[1]]
        # A time since 1970 shows its unit by its size.
        return values / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], values[0])
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    if dates.isna().any():
        dates = pd.to_datetime(column, format="mixed", errors="coerce", utc=True)
    if (bad := dates.isna().to_numpy()).any():
        raise InputError("bad_times", f"The time in data row {bad.argmax() + 1} is neither a number nor a date.")
    return (dates - dates.iloc[0]).dt.total_seconds().to_numpy()
