"""Delimited text, as people and devices save it: its header, the titles above that, and its cells."""

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from unicodedata import normalize

import polars as pl

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError

_HEAD_LINES, _HEAD_CHARACTERS = 200, 2**21
_MOST_COLUMNS = 4096
#: A comma is tried after the others, since beside them it is a decimal mark.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(r"'?[-+\u2212]?(\d[\d.,'\s]{0,40}|[.,]\d{1,40})([eE][-+]?\d{1,3})?")
_SUMMARY = re.compile(r"(?i)\W*(grand )?(totals?|sum|mean|average|count|min|max)\W*$")
_NO_VALUE = ["", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "?"]


@dataclass(frozen=True, eq=False)
class Table:
    """`names` are the header's cells, or `None`. `titles` is the text above. Rows count from `first_line`."""

    names: list[str] | None
    titles: str
    cells: pl.DataFrame
    first_line: int

    @property
    def width(self) -> int:
        return self.cells.width

    def name(self, column: int) -> str:
        return (self.names and self.names[column][:80]) or str(column + 1)

    def texts(self, column: int) -> pl.Series:
        return self.cells.to_series(column)

    def is_numeric(self, column: int) -> bool:
        filled = [cell for cell in self._head(column) if cell.lower() not in _NO_VALUE]
        return 2 * sum(_is_number(cell) for cell in filled) > len(filled)

    def is_empty(self, column: int) -> bool:
        return not any(self._head(column))

    def numbers(self, column: int) -> Array:
        """NaN where a cell is empty, or where its row is a remark or a repeat of the header."""
        texts = self.texts(column)
        values = texts.cast(pl.Float64, strict=False)
        if values.null_count() > texts.null_count() or self._has_decimal_comma:
            texts = self._plain(texts)
            values = texts.cast(pl.Float64, strict=False)
            odd = (values.is_null() & texts.is_not_null()).arg_true()
            self.require_remarks(odd.filter(~texts[odd].str.to_lowercase().is_in(_NO_VALUE)), column, "a number")
        return values.to_numpy()

    def require_remarks(self, rows: pl.Series, column: int, expected: str) -> None:
        """Rows whose cell cannot be read must not be data. The last may have been cut off, or be a total."""
        rows = rows.filter(rows < self.cells.height - 1)
        numeric = self.cells[rows].select(pl.sum_horizontal(pl.all().str.contains(r"^\s*[-+]?[\d.,]+\s*$")))
        if len(bad := rows.filter(numeric.to_series() >= 2)):
            line = self.first_line + bad[0]
            raise InputError(
                "bad_cell", f"Line {line} has something other than {expected} under {self.name(column)!r}."
            )

    def _head(self, column: int) -> list[str]:
        return [cell.strip() for cell in self.texts(column).drop_nulls().head(_HEAD_LINES)]

    @cached_property
    def _has_decimal_comma(self) -> bool:
        """By the last mark in each number, since one that groups thousands comes before a decimal mark."""
        cells = " ".join(" ".join(self._head(column)) for column in range(min(self.width, 64)))
        marks = re.findall(r"\d([.,])\d+(?![\d.,])", cells)
        return marks.count(",") > marks.count(".")

    def _plain(self, texts: pl.Series) -> pl.Series:
        texts = texts.str.normalize("NFKC").str.replace_many([" ", "\t", "'", '"', "\u2212"], [""] * 4 + ["-"])
        group = "." if self._has_decimal_comma else ","
        marked = texts.filter(texts.str.contains(group, literal=True))
        if len(marked) and marked.str.contains(rf"^-?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\D\d*)?$").all():
            texts = texts.str.replace_all(group, "", literal=True)
        return texts.str.replace(",", ".", literal=True)


def read_table(text: str, least_numbers: int = 3) -> Table:
    """The data begins at the first row that is mostly numbers, and like the row after it."""
    if "\r" in text[:_HEAD_CHARACTERS] and "\n" not in text[:_HEAD_CHARACTERS]:
        text = text.replace("\r", "\n")
    lines = text[:_HEAD_CHARACTERS].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    found = [(*start, order) for order, each in enumerate(_SEPARATORS) if (start := _start(lines, each, least_numbers))]
    if not found:
        raise InputError("unreadable", "Found no rows of three or more numbers. Export the recording as CSV.")
    _, first, order = min(found, key=lambda each: (each[0], each[2]))
    separator = _SEPARATORS[order]
    rows = [_cells(line, separator) for line in lines]
    width = max(map(_filled_width, rows[first : first + 3]))
    names, title_lines = _header(rows[:first], width)
    if (width := max(width, len(names or ()))) > _MOST_COLUMNS:
        raise InputError(
            "unreadable",
            f"A row has over {_MOST_COLUMNS:,} cells. Either its line ends were lost, as with curl -d, "
            "or it is a frame too wide for a file: send those as float32.",
        )
    body = text.encode()[len("\n".join([*lines[:first], ""]).encode()) :]
    cells = _read(body, separator, width, first + 1)
    return Table(names and [*names, *[""] * (width - len(names))], "\n".join(lines[:title_lines]), cells, first + 1)


def _start(lines: list[str], separator: str, least_numbers: int) -> tuple[int, int] | None:
    """Less the number of lines that are data under a separator, and the first of them."""
    if not any(separator in line for line in lines):
        return None
    counts = {}
    for index, line in enumerate(lines):
        row = _cells(line, separator)
        numbers = sum(_is_number(cell) for cell in row[:64])
        if numbers >= least_numbers and 3 * numbers >= sum(map(bool, row[:64])):
            counts[index] = len(row)
    if not counts:
        return None
    first = next((index for index in counts if list(counts.values()).count(counts[index]) > 1), min(counts))
    # Rows with empty cells may come before the first full one.
    while first and _is_sparse(_cells(lines[first - 1], separator), counts[max(counts)]):
        first -= 1
    return -len(counts), first


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(normalize("NFKC", cell[:200])))


def _is_sparse(row: list[str], width: int) -> bool:
    return len(row) == width and any(row) and all(cell.lower() in _NO_VALUE or cell[0].isdigit() for cell in row)


def _cells(line: str, separator: str) -> list[str]:
    try:
        row = next(csv.reader([line.strip(" \r")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in row]


def _filled_width(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _header(above: list[list[str]], width: int) -> tuple[list[str] | None, int]:
    """The names over the data, and the line they are on. Names may be on two rows, the second holding units."""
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


def _read(body: bytes, separator: str, width: int, first_line: int) -> pl.DataFrame:
    if separator == " ":
        body = re.sub(rb"(?m)^ +", b"", re.sub(rb" {2,}", b" ", body))
    # A first row of one more cell makes room to see any row that has too many.
    room = separator.join("0" * (width + 1)).encode() + b"\n"
    try:
        cells = pl.read_csv(
            room + body, has_header=False, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )[1:]
    except pl.exceptions.PolarsError:
        raise InputError("unreadable", "A quotation mark in the file is never closed.") from None
    long = (cells.to_series(width).str.strip_chars().str.len_bytes() > 0).arg_true()
    if len(long := long.filter(cells.to_series(0)[long].str.contains(r"^\s*[-+]?\d"))):
        raise InputError("ragged_rows", f"Line {first_line + long[0]} has more cells than the rows before it.")
    cells = cells[:, :width]
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    end = filled[-1] + 1 if len(filled) else 0
    while end and any(cell and _SUMMARY.match(cell) for cell in cells.row(end - 1)):
        end -= 1
    return cells.head(end)
