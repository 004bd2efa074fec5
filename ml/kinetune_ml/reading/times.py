"""Finding the times of a table's rows."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from unicodedata import normalize

import numpy as np
import polars as pl

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.reading import dates
from kinetune_ml.reading.table import Table
from kinetune_ml.reading.titles import stated_day_first
from kinetune_ml.signals.signal import MAX_RATE_HZ

_TIME_NAME = re.compile(r"time|date|epoch|elapsed|stamp|clock|uptime|^(t|ts|secs?|seconds|ms|millis\w*|nanos\w*)(\b|_)")
#: The seconds in each unit, by the pattern of its spellings.
_TIME_UNITS = {
    r"ns|nsec|nanos\w*": 1e-9,
    r"us|[^\x00-\x7f]s|usec|micros\w*": 1e-6,
    r"ms|msec|millis\w*": 1e-3,
    r"s|secs?|seconds": 1.0,
    r"min|minutes": 60.0,
}
#: A step in no stated unit is read in the one that gives a rate within these, which span less than a factor of 1,000.
_LIKELY_RATES_HZ = (8, 900)
_DAY_S = 86_400
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
#: The seconds of a written time, with any fraction.
_SECONDS = r":\d\d(?:[.,:]\d+)?"
#: Each distinct minute is parsed on its own, which is slow. A week, the longest signal, has about half this many.
_MAX_MINUTES = 20_000
#: Columns are compared on this many rows, and only the chosen one is read whole.
_PROBE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Clock:
    """A column of times: each row's seconds, or NaN. `dates` are the possible dates of the first row, if any."""

    name: str
    seconds: Array
    dates: tuple[datetime, ...] = ()

    @property
    def distinct_times(self) -> int:
        return len(np.unique(self.seconds[~np.isnan(self.seconds)].round(6)))


def find_clock(table: Table, sample_columns: set[int], infer_unit: bool) -> Clock | None:
    """Return the column of times with the finest resolution, with the best date that any such column gives."""
    free = [column for column in range(table.width) if column not in sample_columns and not table.is_empty(column)]
    named = [column for column in free if is_named_time(table, column)]
    head = replace(table, cells=table.cells.head(_PROBE_ROWS))
    clocks, failure = {}, None
    for column in named[:8] or free[:2]:
        try:
            clock = read_clock(head, column, infer_unit)
        except InputError as error:
            failure = error if named else None
            continue
        steps = np.diff(clock.seconds[~np.isnan(clock.seconds)])
        # A column that is not named as a time must behave as one: it rises, and is not just a count of rows.
        is_rising = (steps >= 0).sum() > 0.9 * len(steps)
        is_row_count = infer_unit and (steps == 1).all()
        if named or (is_rising and not is_row_count):
            clocks[column] = clock
    if not clocks:
        if failure:
            raise failure
        return None
    best = max(clocks, key=lambda column: (clocks[column].distinct_times, table.is_numeric(column)))
    clock = read_clock(table, best, infer_unit) if table.cells.height > _PROBE_ROWS else clocks[best]
    return replace(clock, dates=_best_dates(clock, list(clocks.values())))


def is_named_time(table: Table, column: int) -> bool:
    return bool(_TIME_NAME.search(normalise_name(table.name(column))))


def read_clock(table: Table, column: int, infer_unit: bool) -> Clock:
    """Read a column of numbers or written times. With `infer_unit`, the step between rows may decide the unit."""
    name = table.name(column)
    if not table.is_numeric(column):
        return _read_text_clock(table, column)
    values = table.numbers(column)
    values = np.where(np.isfinite(values), values, np.nan)
    if not len(known := values[~np.isnan(values)]):
        raise InputError("bad_times", f"The column {name!r} holds no times.")
    scale = _seconds_per_unit(normalise_name(name), known, infer_unit)
    if scale == _DAY_S:
        return Clock(name, values * scale, (_SPREADSHEET_DAY_ZERO + timedelta(days=known[0]),))
    date = dates.from_epoch(known[0] * scale)
    return Clock(name, values * scale, (date,) if date else ())


def normalise_name(name: str) -> str:
    """Return a name in lower case, with the words of camel case apart."""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", normalize("NFKC", name[:200])).lower()


def _seconds_per_unit(name: str, values: Array, infer_unit: bool) -> float:
    """Return the seconds in one unit: as the name says, else as the step suggests, else as the size does."""
    steps = np.abs(np.diff(values[:_PROBE_ROWS]))
    step = np.median(steps[steps > 0]) * (steps > 0).mean() if steps.any() else np.inf
    for spelling, scale in _TIME_UNITS.items():
        if re.search(rf"(?<![a-z])({spelling})(?![a-z])", name) and step * scale * MAX_RATE_HZ >= 1:
            return scale
    if infer_unit:
        is_day = 30_000 < values[0] < 80_000
        for scale in (1, 1e-3, 1e-6, 1e-9, *([_DAY_S] if is_day else [])):
            if _LIKELY_RATES_HZ[0] * step * scale < 1 < _LIKELY_RATES_HZ[1] * step * scale:
                return scale
    return dates.epoch_scale(values[0])


def _read_text_clock(table: Table, column: int) -> Clock:
    """Read a column of written times or dates.

    The seconds are read from all cells at once. What is left changes only once a minute, and dateutil parses that.
    """
    texts, name = table.texts(column), table.name(column)
    first = str(texts.drop_nulls().first()).strip()
    if re.fullmatch(r"\d\d?:\d\d[.,]\d+", first):
        # A spreadsheet shows times with fractions as minutes and seconds.
        texts = "0:" + texts.str.strip_chars()
    ends = texts.str.extract(rf"\d:\d\d({_SECONDS})", 1)
    seconds = ends.str.slice(1).str.replace_many([",", ":"], [".", "."]).cast(pl.Float64).fill_null(0).to_numpy()
    runs = texts.str.replace(rf"(\d:\d\d){_SECONDS}", "${1}:00").rle().struct.unnest()
    minutes = runs["value"].unique(maintain_order=True).to_list()
    if len(minutes) > _MAX_MINUTES:
        raise InputError("bad_times", f"The column {name!r} holds neither numbers nor dates within one week.")

    stated, interpretations = stated_day_first(table.titles), []
    for day_first in (False, True) if stated is None else (stated,):
        parsed = {text: _parse_minute(text, day_first) for text in minutes}
        if not (found := [date for date in parsed.values() if date]):
            raise InputError("bad_times", f"The column {name!r} holds neither numbers nor dates.")
        posix_s = {text: _posix_s(date) if date else np.nan for text, date in parsed.items()}
        interpretations.append((np.array([posix_s[text] for text in runs["value"]]), found[0]))
    # Read the wrong way round, a date that passes midnight jumps by a month.
    shortest = min(np.nanmax(own) - np.nanmin(own) for own, _ in interpretations)
    interpretations = [each for each in interpretations if np.nanmax(each[0]) - np.nanmin(each[0]) == shortest]
    starts, has_date = interpretations[0][0], interpretations[0][1].year > 1
    origin_s = 0 if has_date else _posix_s(datetime.min)  # noqa: DTZ901
    seconds = seconds + np.repeat(starts - origin_s, runs["len"].to_numpy())
    is_unparsed = pl.Series(np.isnan(seconds)) & (texts.str.strip_chars().str.len_bytes() > 0)
    table.require_not_data(is_unparsed.arg_true(), column, "a time")
    into_minute = timedelta(seconds=seconds[~np.isnan(seconds)][0] % 60)
    return Clock(
        name, seconds, tuple(dict.fromkeys(date + into_minute for _, date in interpretations if date.year < 9999))
    )


def _parse_minute(text: str | None, day_first: bool) -> datetime | None:
    is_written = text and re.search(r"\d[-:/. ]\w", text) and not re.fullmatch(r"[-+\s]*\d*[.,]?\d*\s*", text)
    return dates.parse_date(text, day_first=day_first) if text and is_written else None


def _posix_s(date: datetime) -> float:
    """Return seconds since 1970. A date with no zone counts as UTC here, where only differences matter."""
    offset = date.utcoffset() or timedelta()
    return (date.replace(tzinfo=None) - datetime(1970, 1, 1) - offset).total_seconds()  # noqa: DTZ001


def _best_dates(chosen: Clock, clocks: list[Clock]) -> tuple[datetime, ...]:
    """Return the first row's possible dates, preferring a column with a zone.

    If the chosen clock holds only times of day, they are combined with the days of another column.
    """
    dated = [each for each in (chosen, *clocks) if each.dates and each.dates[0].year > 1]
    if not dated:
        return ()
    best = max(dated, key=lambda each: (each.distinct_times > 1, each.dates[0].tzinfo is not None, -len(each.dates)))
    if chosen.dates and chosen.dates[0].year == 1:
        return tuple(datetime.combine(day.date(), chosen.dates[0].timetz()) for day in best.dates)
    return best.dates
