"""Compressed exports: their files, and what their metadata says."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np

from kinetune_ml.errors import InputError
from kinetune_ml.reading import dates
from kinetune_ml.reading.hints import Platform
from kinetune_ml.reading.table import read_table
from kinetune_ml.reading.text import as_text
from kinetune_ml.signals.signal import Signal

_MOST_FILES = 200
_METADATA_BYTES = 2**20
_DAMAGED = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, NotImplementedError, ValueError)


@dataclass
class Metadata:
    platform: Platform | None = None
    dates: tuple[datetime, ...] = ()
    #: Where recording started or went on after a pause: the files' own seconds, and seconds since 1970.
    starts: list[tuple[float, float]] = field(default_factory=list)

    def unpaused(self, signal: Signal) -> Signal:
        """A clock that stood still during pauses hides gaps. This puts them back, and dates the signal."""
        if not self.starts or dates.from_epoch(signal.clock_s):
            return signal
        own_s, real_s = np.array(sorted(self.starts)).T
        times = signal.clock_s + signal.times_s
        run = np.maximum(np.searchsorted(own_s, times, side="right") - 1, 0)
        return Signal.of(signal.samples, timestamps=times + (real_s - own_s)[run])


def gunzipped(data: bytes, most_bytes: int) -> bytes:
    try:
        inflated = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most_bytes + 1)
    except _DAMAGED:
        raise InputError("unreadable", "The gzip file is damaged or cut short.") from None
    _require_within(len(inflated), most_bytes)
    return inflated


class Archive:
    """A zip's files of delimited text. Each is inflated on request, and never beyond its declared size."""

    def __init__(self, data: bytes, most_bytes: int) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGED:
            raise InputError("unreadable", "The zip file is damaged or cut short.") from None
        if any(name.startswith("xl/") or name == "content.xml" for name in self._zip.namelist()):
            raise InputError("unreadable", "This is a spreadsheet's own format. Save it as CSV.")
        self.files = [
            each for each in self._zip.infolist() if re.search(r"(?i)(^|/)[^./][^/]*\.(csv|tsv|txt)$", each.filename)
        ]
        if len(self.files) > _MOST_FILES:
            raise InputError("unreadable", f"A zip may hold {_MOST_FILES} tables. Send one recording at a time.")
        self._most_bytes, self._inflated = most_bytes, 0

    def text(self, file: zipfile.ZipInfo, first_bytes: int | None = None) -> str:
        if first_bytes is None:
            self._inflated += file.file_size
            _require_within(self._inflated, self._most_bytes)
        if file.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("unreadable", "The zip must be compressed in the usual way, with deflate.")
        try:
            with self._zip.open(file) as opened:
                data = opened.read(first_bytes or file.file_size)
        except _DAMAGED:
            raise InputError("unreadable", "The zip file is damaged, or has a password.") from None
        return as_text(data)

    def metadata(self) -> Metadata:
        found = Metadata()
        for file in filter(is_metadata, self.files):
            text = self.text(file, _METADATA_BYTES)
            fields = _fields(text)
            if "experiment time" in fields and "system time" in fields:
                # phyphox, which gives gravity Android's sign on every phone.
                found = replace(found, platform="android", starts=_starts(text))
            elif (platform := fields.get("platform", "")) in ("ios", "android"):
                is_as_android = platform == "android" or fields.get("standardisation") == "true"
                found.platform = "android" if is_as_android else "ios"
            found.dates = found.dates or dates.readings_of(fields.get("recording time", ""))
        return found


def is_metadata(file: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(file.filename.lower())
    return path.stem.startswith("meta") or path.parent.name == "meta"


def _fields(text: str) -> dict[str, str]:
    """The first row's cells as names, and the second's as their values."""
    lines = [line for line in text.lower().splitlines() if line.strip(",;\t ")][:2]
    with suppress(csv.Error, IndexError, ValueError):
        names, values = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
        return {name.strip(): value.strip() for name, value in zip(names, values, strict=False)}
    return {}


def _starts(text: str) -> list[tuple[float, float]]:
    table = read_table(text, least_numbers=2)
    events = zip(table.texts(0), table.numbers(1), table.numbers(min(2, table.width - 1)), strict=True)
    return [(own, real) for event, own, real in events if str(event).upper() == "START" and np.isfinite(own + real)]


def _require_within(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError("too_large", f"Inflated, the file is over the limit of {most_bytes // 2**20} MB.")
