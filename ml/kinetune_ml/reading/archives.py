"""Reading compressed exports: their files, and their metadata."""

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
from kinetune_ml.reading.text import decode_text
from kinetune_ml.signals.signal import Signal

#: An app exports one table for each sensor, so a zip with more holds many recordings.
_MAX_FILES = 200
#: Only so much of a metadata file is inflated.
_METADATA_BYTES = 2**20
#: What the standard library raises for a damaged zip or gzip file.
_DAMAGE_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, NotImplementedError, ValueError)


@dataclass
class Metadata:
    """What an export's metadata files say about its recording."""

    platform: Platform | None = None
    dates: tuple[datetime, ...] = ()
    #: Each time that recording started or resumed, as (seconds on the files' clock, seconds since 1970).
    starts: list[tuple[float, float]] = field(default_factory=list)

    def restore_pauses(self, signal: Signal) -> Signal:
        """Put back the gaps that a clock hid by standing still during pauses, and put the signal on real time."""
        if not self.starts or dates.from_epoch(signal.clock_s):
            return signal
        own_s, real_s = np.array(sorted(self.starts)).T
        times = signal.clock_s + signal.times_s
        run = np.maximum(np.searchsorted(own_s, times, side="right") - 1, 0)
        return Signal.of(signal.samples, timestamps=times + (real_s - own_s)[run])


def gunzip(data: bytes, max_bytes: int) -> bytes:
    """Inflate a gzip file, refusing one that grows beyond `max_bytes`."""
    try:
        inflated = gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_bytes + 1)
    except _DAMAGE_ERRORS:
        raise InputError("unreadable", "The gzip file is damaged or cut short.") from None
    _require_within(len(inflated), max_bytes)
    return inflated


class Archive:
    """A zip's files of delimited text. Each is inflated on request, and never beyond its declared size."""

    def __init__(self, data: bytes, max_bytes: int) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE_ERRORS:
            raise InputError("unreadable", "The zip file is damaged or cut short.") from None
        if any(name.startswith("xl/") or name == "content.xml" for name in self._zip.namelist()):
            raise InputError("unreadable", "This is a spreadsheet's own format. Save it as CSV.")
        self.files = [
            each for each in self._zip.infolist() if re.search(r"(?i)(^|/)[^./][^/]*\.(csv|tsv|txt)$", each.filename)
        ]
        if len(self.files) > _MAX_FILES:
            raise InputError("unreadable", f"A zip may hold {_MAX_FILES} tables. Send one recording at a time.")
        self._max_bytes, self._inflated = max_bytes, 0

    def text(self, file: zipfile.ZipInfo, first_bytes: int | None = None) -> str:
        """Inflate and decode a file, or only its `first_bytes`."""
        if first_bytes is None:
            self._inflated += file.file_size
            _require_within(self._inflated, self._max_bytes)
        if file.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("unreadable", "The zip must be compressed in the usual way, with deflate.")
        try:
            with self._zip.open(file) as opened:
                data = opened.read(first_bytes or file.file_size)
        except _DAMAGE_ERRORS:
            raise InputError("unreadable", "The zip file is damaged, or has a password.") from None
        return decode_text(data)

    def metadata(self) -> Metadata:
        """Return the platform, date and pauses that the metadata files give."""
        found = Metadata()
        for file in filter(is_metadata, self.files):
            text = self.text(file, _METADATA_BYTES)
            fields = _metadata_fields(text)
            if "experiment time" in fields and "system time" in fields:
                # phyphox, which gives gravity Android's sign on every phone.
                found = replace(found, platform="android", starts=_read_starts(text))
            elif (platform := fields.get("platform", "")) in ("ios", "android"):
                is_as_android = platform == "android" or fields.get("standardisation") == "true"
                found.platform = "android" if is_as_android else "ios"
            found.dates = found.dates or dates.possible_dates(fields.get("recording time", ""))
        return found


def is_metadata(file: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(file.filename.lower())
    return path.stem.startswith("meta") or path.parent.name == "meta"


def _metadata_fields(text: str) -> dict[str, str]:
    """Return the first row's cells as names, with the second row's as their values."""
    lines = [line for line in text.lower().splitlines() if line.strip(",;\t ")][:2]
    with suppress(csv.Error, IndexError, ValueError):
        names, values = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
        return {name.strip(): value.strip() for name, value in zip(names, values, strict=False)}
    return {}


def _read_starts(text: str) -> list[tuple[float, float]]:
    """Return the `Metadata.starts` in a phyphox table of start and pause events."""
    table = read_table(text, min_numbers=2)
    events = zip(table.texts(0), table.numbers(1), table.numbers(min(2, table.width - 1)), strict=True)
    return [(own, real) for event, own, real in events if str(event).upper() == "START" and np.isfinite(own + real)]


def _require_within(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError("too_large", f"Inflated, the file is over the limit of {max_bytes // 2**20} MB.")
