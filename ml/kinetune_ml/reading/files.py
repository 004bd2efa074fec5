"""Reading a file as a device, an app or a spreadsheet exports it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from kinetune_ml.errors import InputError
from kinetune_ml.reading import times
from kinetune_ml.reading.archives import Archive, Metadata, gunzip, is_metadata
from kinetune_ml.reading.axes import Axes, describe_axes, find_axes
from kinetune_ml.reading.bodies import read_json
from kinetune_ml.reading.choice import Choice, choose, infer_sensor
from kinetune_ml.reading.dates import from_epoch
from kinetune_ml.reading.hints import Hints
from kinetune_ml.reading.reading import PLAIN_SENSOR, Reading
from kinetune_ml.reading.streams import Stream, merge_on_one_clock
from kinetune_ml.reading.table import Table, read_table
from kinetune_ml.reading.text import decode_text
from kinetune_ml.reading.titles import stated_rate_hz, stated_start
from kinetune_ml.signals.layout import FrameSensor, MotionSensor, Sensor

#: So much of each file in a zip is inflated to read its header.
_PEEK_BYTES = 2**16


def read_file(data: bytes, sensor: Sensor | None, hints: Hints, max_bytes: int) -> Reading:
    """Read delimited text or JSON, which may be gzipped or zipped. The units are not converted yet."""
    if data.startswith(b"\x1f\x8b"):
        data = gunzip(data, max_bytes)
    if data.startswith(b"PK\x03\x04"):
        return _from_archive(Archive(data, max_bytes), sensor, hints)
    text = decode_text(data)
    if text[:100].lstrip().startswith("{"):
        return read_json(data, sensor, hints)
    return _from_table(read_table(text), sensor, hints)


def _from_archive(archive: Archive, sensor: Sensor | None, hints: Hints) -> Reading:
    """Read a zip. Only the files that hold motion are inflated whole, so a file of locations never is."""
    tables = [file for file in archive.files if file.file_size and not is_metadata(file)]
    if len(tables) == 1:
        name = PurePosixPath(tables[0].filename).stem
        return _from_table(read_table(archive.text(tables[0])), sensor, hints, archive.metadata(), name)
    if hints.columns or isinstance(sensor, FrameSensor):
        raise InputError("ambiguous_columns", "The zip has several tables. To list columns or read frames, send one.")
    wants_gyroscope = not sensor or any(each.is_gyroscope for each in sensor.groups)
    unwanted = {"other"} if wants_gyroscope else {"other", "gyroscope"}
    streams = []
    for file in tables:
        name, found = PurePosixPath(file.filename).stem[:80], []
        with suppress(InputError):
            whole_lines, _, _ = archive.text(file, _PEEK_BYTES).rpartition("\n")
            found = find_axes(read_table(whole_lines).names or [], name)
        if any(each.kind not in unwanted for each in found):
            streams += _make_streams(read_table(archive.text(file)), found, hints, name)
    if not streams:
        raise InputError("wrong_sensor", "The zip has no table from an accelerometer, with columns x, y and z.")
    sensor = sensor or infer_sensor(streams)
    return _build_reading(choose(streams, sensor), sensor, hints, archive.metadata())


def _from_table(
    table: Table, sensor: Sensor | None, hints: Hints, metadata: Metadata | None = None, file_name: str = ""
) -> Reading:
    """Read one table. Its columns are those that the hints list, else found by name, else found by position."""
    listed = _listed_columns(table, sensor, hints)
    if listed is None and not isinstance(sensor, FrameSensor) and (found := find_axes(table.names or [], file_name)):
        streams = _make_streams(table, found, hints, file_name)
        sensor = sensor or infer_sensor(streams)
        return _build_reading(choose(streams, sensor), sensor, hints, metadata)

    sensor = sensor or PLAIN_SENSOR
    return _build_reading(_choose_in_order(table, listed, sensor, hints, file_name), sensor, hints, metadata)


def _choose_in_order(
    table: Table, listed: list[int] | None, sensor: Sensor, hints: Hints, file_name: str
) -> list[Choice]:
    """Give the sensor's groups the `listed` columns in order or, if none are listed, the last columns of numbers."""
    columns = listed or _columns_by_position(table, sensor)
    is_motion = isinstance(sensor, MotionSensor)
    clock = None if hints.columns else times.find_clock(table, set(columns), infer_unit=is_motion)
    if len(columns) > sensor.width:
        clock = times.read_clock(table, columns.pop(0), infer_unit=is_motion)
    groups = [group.columns for group in sensor.groups] if isinstance(sensor, MotionSensor) else [slice(None)]
    choices = []
    for number, own in enumerate(groups):
        axes = describe_axes(tuple(columns[own]), times.normalise_name(table.name(columns[own][0])))
        has_gyroscope_unit = axes.unit in ("rad/s", "deg/s")
        if isinstance(sensor, MotionSensor) and has_gyroscope_unit != sensor.groups[number].is_gyroscope:
            # The name's unit belongs to the other kind of instrument, so it is not believed.
            axes = replace(axes, unit=None)
        choices.append(Choice.of(_make_stream(table, axes, clock, hints, file_name)))
    return choices


def _make_streams(table: Table, found: list[Axes], hints: Hints, file_name: str) -> list[Stream]:
    clock = times.find_clock(table, {column for axes in found for column in axes.columns}, infer_unit=True)
    filled = [axes for axes in found if not table.is_empty(axes.columns[0])] or found
    return [_make_stream(table, axes, clock, hints, file_name) for axes in filled]


def _make_stream(table: Table, axes: Axes, clock: times.Clock | None, hints: Hints, file_name: str) -> Stream:
    dates = tuple(date for date in (clock.dates if clock else ()) if date.year > 1) or stated_start(table.titles)
    return Stream(table, axes, clock, hints.rate_hz or stated_rate_hz(table.titles), dates, file_name)


def _listed_columns(table: Table, sensor: Sensor | None, hints: Hints) -> list[int] | None:
    """Return the columns that the hints list, or else those named exactly as a multi-group sensor's channels."""
    names = [name.lower() for name in table.names or ()]
    if hints.columns is None:
        wanted = [name.lower() for name in sensor.channels] if isinstance(sensor, MotionSensor) else []
        has_all = len(wanted) > 3 and set(wanted) <= set(names) and len(find_axes(names)) <= len(wanted) // 3
        return [names.index(name) for name in wanted] if has_all else None
    columns = []
    for name in (each.strip().lower() for each in hints.columns.split(",")):
        if name in names:
            columns.append(names.index(name))
        elif name in map(str, range(1, table.width + 1)):
            columns.append(int(name) - 1)
        else:
            raise InputError("wrong_channels", f"The file has no column {name[:80]!r}. Use a name, or a number from 1.")
    if len(columns) - (width := sensor.width if sensor else 3) not in (0, 1):
        raise InputError("wrong_channels", f"columns must list the time, if any, and then {width} channels.")
    return columns


def _columns_by_position(table: Table, sensor: Sensor) -> list[int]:
    """Return the last columns of numbers, for a table without usable names. A time and a count may precede them."""
    numeric = [
        column for column in range(table.width) if table.is_numeric(column) and not times.is_named_time(table, column)
    ]
    before = numeric[: max(0, len(numeric) - sensor.width)]
    if len(numeric) < sensor.width or len(before) > 2 or not all(_is_rising(table, column) for column in before):
        raise InputError(
            "wrong_channels" if len(numeric) < sensor.width else "ambiguous_columns",
            f"Expected {sensor.width} columns of samples, and found {len(numeric)} of numbers that are not named "
            "x, y and z. Add a header, or list them with the columns option.",
        )
    return numeric[-sensor.width :]


def _is_rising(table: Table, column: int) -> bool:
    """Return whether a column's first rows mostly rise, as a time or a count does."""
    values = replace(table, cells=table.cells.head(1000)).numbers(column)
    return bool((values[1:] < values[:-1]).sum() <= len(values) / 10)


def _build_reading(choices: list[Choice], sensor: Sensor, hints: Hints, metadata: Metadata | None) -> Reading:
    metadata = metadata or Metadata()
    streams = [stream for choice in choices for stream in choice.streams]
    signal = metadata.restore_pauses(merge_on_one_clock([choice.signal for choice in choices], sensor))
    started = from_epoch(signal.clock_s) if metadata.starts else None
    return Reading(
        signal,
        sensor,
        hints,
        units=tuple(choice.unit for choice in choices),
        columns=tuple(dict.fromkeys(name for stream in streams for name in stream.names))[:64],
        platform=metadata.platform,
        dates=(started,) if started else streams[0].dates or metadata.dates,
        skipped_rows=max(stream.skipped_rows for stream in streams),
    )
