"""Parsing delimited text, as people and devices save it: its header, any titles above that, and its cells."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError

#: The separator and the header are looked for in this many lines at the start.
_HEAD_LINES = 200
#: Those lines are cut from at most this many characters.
_HEAD_CHARACTERS = 2**21
#: Enough for a 64 x 64 frame. Each column has a cost of its own, however few rows there are.
_MAX_COLUMNS = 4096
#: A comma is tried after the others, since beside them it is a decimal mark.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(r"'?[-+\u2212]?(\d[\d.,'\s]{0,40}|[.,]\d{1,40})([eE][-+]?\d{1,3})?")
#: A cell that marks a spreadsheet's row of totals.
_SUMMARY = re.compile(r"(?i)\W*(grand )?(totals?|sum|mean|average|count|min|max)\W*$")
_NO_VALUE = ["", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "?"]


@dataclass(frozen=True, eq=False)
class Table:
    """A table of text cells."""

    #: The header's cells, if there is a header.
    names: list[str] | None
    #: The text above the header.
    titles: str
    cells: pl.DataFrame
    #: The line of the file, counted from 1, that the first row is on.
    first_line: int

    @property
    def width(self) -> int:
        return self.cells.width

    def name(self, column: int) -> str:
        """Return a column's name or, if it has none, its number from 1."""
        return (self.names and self.names[column][:80]) or str(column + 1)

    def texts(self, column: int) -> pl.Series:
        return self.cells.to_series(column)

    def is_numeric(self, column: int) -> bool:
        """Return whether most of a column's first values are numbers."""
        filled = [cell for cell in self._first_cells(column) if cell.lower() not in _NO_VALUE]
        return 2 * sum(_is_number(cell) for cell in filled) > len(filled)

    def is_empty(self, column: int) -> bool:
        return not any(self._first_cells(column))

    def numbers(self, column: int) -> Array:
        """Return a column as floats: NaN where a cell is empty, or its row is a remark or a repeat of the header."""
        texts = self.texts(column)
        values = texts.cast(pl.Float64, strict=False)
        if values.null_count() > texts.null_count() or self._has_decimal_comma:
            texts = self._normalise_numbers(texts)
            values = texts.cast(pl.Float64, strict=False)
            unparsed = (values.is_null() & texts.is_not_null()).arg_true()
            self.require_not_data(
                unparsed.filter(~texts[unparsed].str.to_lowercase().is_in(_NO_VALUE)), column, "a number"
            )
        return values.to_numpy()

    def require_not_data(self, rows: pl.Series, column: int, expected: str) -> None:
        """Refuse the table if any of these rows, whose cell could not be parsed, otherwise looks like data.

        The last row is exempt, since it may have been cut off, or be a total.
        """
        rows = rows.filter(rows < self.cells.height - 1)
        numeric = self.cells[rows].select(pl.sum_horizontal(pl.all().str.contains(r"^\s*[-+]?[\d.,]+\s*$")))
        if len(bad := rows.filter(numeric.to_series() >= 2)):
            line = self.first_line + bad[0]
            raise InputError(
                "bad_cell", f"Line {line} has something other than {expected} under {self.name(column)!r}."
            )

    def _first_cells(self, column: int) -> list[str]:
        return [cell.strip() for cell in self.texts(column).drop_nulls().head(_HEAD_LINES)]

    @cached_property
    def _has_decimal_comma(self) -> bool:
        """Whether the last mark in most numbers is a comma. A thousands separator comes before a decimal mark."""
        cells = " ".join(" ".join(self._first_cells(column)) for column in range(min(self.width, 64)))
        marks = re.findall(r"\d([.,])\d+(?![\d.,])", cells)
        return marks.count(",") > marks.count(".")

    def _normalise_numbers(self, texts: pl.Series) -> pl.Series:
        """Rewrite numbers in ASCII, with a decimal point and no thousands separators."""
        texts = texts.str.normalize("NFKC").str.replace_many([" ", "\t", "'", '"', "\u2212"], [""] * 4 + ["-"])
        group = "." if self._has_decimal_comma else ","
        marked = texts.filter(texts.str.contains(group, literal=True))
        if len(marked) and marked.str.contains(rf"^-?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\D\d*)?$").all():
            texts = texts.str.replace_all(group, "", literal=True)
        return texts.str.replace(",", ".", literal=True)


def read_table(text: str, min_numbers: int = 3) -> Table:
    """Parse text as a table. The data begins at the first row that is mostly numbers, and as wide as another such."""
    if "\r" in text[:_HEAD_CHARACTERS] and "\n" not in text[:_HEAD_CHARACTERS]:
        text = text.replace("\r", "\n")
    lines = text[:_HEAD_CHARACTERS].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    found = {separator: data for separator in _SEPARATORS if (data := _find_data(lines, separator, min_numbers))}
    if not found:
        raise InputError("unreadable", "Found no rows of three or more numbers. Export the recording as CSV.")
    # The separator that gives the most rows of data wins, and of equals the first.
    separator = max(found, key=lambda each: found[each].rows)
    first = found[separator].first_row
    rows = [_split_line(line, separator) for line in lines]
    width = max(map(_filled_width, rows[first : first + 3]))
    names, title_lines = _find_header(rows[:first], width)
    if (width := max(width, len(names or ()))) > _MAX_COLUMNS:
        raise InputError(
            "unreadable",
            f"A row has over {_MAX_COLUMNS:,} cells. Either its line ends were lost, as with curl -d, "
            "or it is a frame too wide for a file: send those as float32.",
        )
    preamble = "\n".join([*lines[:first], ""])
    body = text.encode()[len(preamble.encode()) :]
    cells = _read_cells(body, separator, width, first + 1)
    if names:
        names = names + [""] * (width - len(names))
    return Table(names, "\n".join(lines[:title_lines]), cells, first + 1)


class _DataLines(NamedTuple):
    rows: int
    first_row: int


def _find_data(lines: list[str], separator: str, min_numbers: int) -> _DataLines | None:
    """Return how many of the lines are data under a separator, and the first of them, or `None` if none is."""
    if not any(separator in line for line in lines):
        return None
    widths = {}
    for index, line in enumerate(lines):
        row = _split_line(line, separator)
        numbers = sum(_is_number(cell) for cell in row[:64])
        filled = sum(map(bool, row[:64]))
        if numbers >= min_numbers and 3 * numbers >= filled:
            widths[index] = len(row)
    if not widths:
        return None
    # A title may hold numbers too, but is seldom as wide as another line.
    lines_by_width = Counter(widths.values())
    first = next((index for index, width in widths.items() if lines_by_width[width] > 1), min(widths))
    # Rows with empty cells may come before the first full one.
    last_width = widths[max(widths)]
    while first and _is_sparse(_split_line(lines[first - 1], separator), last_width):
        first -= 1
    return _DataLines(len(widths), first)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(normalize("NFKC", cell[:200])))


def _is_sparse(row: list[str], width: int) -> bool:
    """Return whether a row is data of which some cells are empty."""
    return len(row) == width and any(row) and all(cell.lower() in _NO_VALUE or cell[0].isdigit() for cell in row)


def _split_line(line: str, separator: str) -> list[str]:
    try:
        row = next(csv.reader([line.strip(" \r")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


def _filled_width(row: list[str]) -> int:
    """Return a row's width without its trailing empty cells."""
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _find_header(above: list[list[str]], width: int) -> tuple[list[str] | None, int]:
    """Return the column names, if any, and how many lines are above them. A second header row may hold units."""
    full = [index for index, row in enumerate(above) if sum(map(bool, row)) >= 3]
    if not full:
        return None, len(above)
    index = full[-1]
    names = above[index]
    if len(names) < width:
        if any(re.search(r"(?i)(?<![a-z])[a]?x\b", name) for name in names):
            raise InputError(
                "ragged_rows",
                f"The header has {len(names)} cells, and the rows {width}. "
                "If commas are decimal marks, separate the cells with semicolons.",
            )
        return None, len(above)
    if index - 1 in full and len(above[index - 1]) >= width:
        upper = above[index - 1]
        if len(set(names[:width])) < width and len(set(upper[:width])) >= width - 1:
            return [f"{name} ({unit})" for name, unit in zip_longest(upper, names, fillvalue="")], index - 1
    return [name.lstrip("#% ") for name in names], index


def _read_cells(body: bytes, separator: str, width: int, first_line: int) -> pl.DataFrame:
    """Parse the data as text cells, without any empty rows or totals at the end."""
    if separator == " ":
        body = re.sub(rb"(?m)^ +", b"", re.sub(rb" {2,}", b" ", body))
    # The first row sets the width. One with a spare cell reveals any row that has too many.
    padding_row = separator.join("0" * (width + 1)).encode() + b"\n"
    try:
        cells = pl.read_csv(
            padding_row + body, has_header=False, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )[1:]
    except pl.exceptions.PolarsError:
        raise InputError("unreadable", "A quotation mark in the file is never closed.") from None
    too_long = (cells.to_series(width).str.strip_chars().str.len_bytes() > 0).arg_true()
    if len(too_long := too_long.filter(cells.to_series(0)[too_long].str.contains(r"^\s*[-+]?\d"))):
        raise InputError("ragged_rows", f"Line {first_line + too_long[0]} has more cells than the rows before it.")
    cells = cells[:, :width]
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    end = filled[-1] + 1 if len(filled) else 0
    while end and any(cell and _SUMMARY.match(cell) for cell in cells.row(end - 1)):
        end -= 1
    return cells.head(end)
