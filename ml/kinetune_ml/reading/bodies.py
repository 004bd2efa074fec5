"""Reading the two forms that apps post: JSON, and packed float32. Their columns are in the sensor's own order."""

import re
from itertools import chain, pairwise
from operator import lt
from typing import Any

import msgspec
import numpy as np
from pydantic import ValidationError

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError, describe_invalid
from kinetune_ml.reading.dates import epoch_scale, from_epoch
from kinetune_ml.reading.hints import Hints
from kinetune_ml.reading.reading import PLAIN_SENSOR, Reading
from kinetune_ml.reading.text import decode_text
from kinetune_ml.signals.layout import Sensor
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.windows import require_width


class JsonSignal(msgspec.Struct, forbid_unknown_fields=True):
    """Rows of samples, with `rate_hz`, or with `timestamps` in seconds or as times since 1970."""

    samples: list[list[float]]
    rate_hz: float | None = None
    timestamps: list[float] | None = None
    units: str | None = None
    gyro_units: str | None = None
    platform: str | None = None
    started_at: str | float | None = None


_DECODER = msgspec.json.Decoder(JsonSignal, strict=False)
_HINTS = ("rate_hz", "units", "gyro_units", "platform", "started_at")


def read_json(data: bytes, sensor: Sensor | None, hints: Hints) -> Reading:
    """Read a `JsonSignal`. Hints in the body are merged with those that were given."""
    posted = _decode(data)
    rows = posted.samples
    width = len(rows[0]) if rows else 0
    if len(set(map(len, rows))) > 1:
        bad_row = next(index for index, row in enumerate(rows) if len(row) != width)
        message = f"The rows are ragged: row 0 has {width} values, and row {bad_row} {len(rows[bad_row])}."
        raise InputError("ragged_rows", message)
    samples = np.fromiter(chain.from_iterable(rows), np.float64, len(rows) * width).reshape(len(rows), width)
    hints = merge_hints(hints, {name: value for name in _HINTS if (value := getattr(posted, name)) is not None})
    times = None
    if posted.timestamps is not None:
        times = np.array(posted.timestamps) * epoch_scale(posted.timestamps[0] if posted.timestamps else 0)
    return _build_reading(samples, times, sensor, hints)


def read_float32(data: bytes, sensor: Sensor | None, hints: Hints) -> Reading:
    """Read packed little-endian rows. Unless `hints.channels` is given, a rising first column is taken as seconds."""
    if hints.channels:
        if len(data) % (4 * hints.channels):
            raise InputError("wrong_channels", f"{len(data)} bytes are not rows of {hints.channels} float32 values.")
        return _build_reading(np.frombuffer(data, "<f4").reshape(-1, hints.channels), None, sensor, hints)
    width = (sensor or PLAIN_SENSOR).width
    if len(data) % (4 * width) and len(data) % (4 * width + 4):
        raise InputError(
            "wrong_channels",
            f"{len(data)} bytes are not rows of {width} float32 values, nor of {width + 1} with the seconds first. "
            "Send a file as text/csv, or as a multipart upload.",
        )
    values = np.frombuffer(data, "<f4")
    if len(values) and len(values) % (width + 1) == 0:
        rows = values.reshape(-1, width + 1)
        could_be_plain = len(values) % width == 0 and (hints.rate_hz or len(rows) > 10)
        if not could_be_plain or _is_time_column(rows[:, 0], hints.rate_hz):
            return _build_reading(rows[:, 1:], rows[:, 0], sensor, hints)
    return _build_reading(values.reshape(-1, width), None, sensor, hints)


def _is_time_column(column: Array, rate_hz: float | None) -> bool:
    """Return whether a column rises like a clock. A few values may rise by chance, so they must also match the rate."""
    head = column[:40].tolist()
    if len(head) <= 10:
        return all(0.5 < (later - earlier) * (rate_hz or 0) < 1.5 for earlier, later in pairwise(head))
    backward_steps = sum(map(lt, head[1:], head))
    return backward_steps < len(head) / 10 and column[-1] > head[0]


def merge_hints(hints: Hints, more: dict[str, Any]) -> Hints:
    """Return the query's hints together with the body's, `more`. A hint that is in both must agree."""
    if not more:
        return hints
    try:
        own = Hints.model_validate(more)
    except ValidationError as error:
        raise InputError("invalid_request", describe_invalid(error.errors())) from None
    for name in hints.model_fields_set:
        if name in more and getattr(hints, name) not in (None, getattr(own, name)):
            raise InputError("invalid_request", f"{name} differs between the body and the query. Give it once.")
    if not hints.model_fields_set:
        return own
    return hints.model_copy(update={name: getattr(own, name) for name in more})


def _build_reading(samples: Array, times: Array | None, sensor: Sensor | None, hints: Hints) -> Reading:
    signal = Signal.of(samples, rate_hz=hints.rate_hz, timestamps=times)
    sensor = sensor or PLAIN_SENSOR
    require_width(signal, sensor)
    date = from_epoch(signal.clock_s)
    return Reading(signal, sensor, hints, dates=(date,) if date else ())


def _decode(data: bytes) -> JsonSignal:
    try:
        return _DECODER.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass
    # An editor or another language may have saved it in another encoding, or with other letter case.
    text = decode_text(data)
    try:
        fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        return _DECODER.decode(msgspec.json.encode({name.strip().lower(): raw for name, raw in fields.items()}))
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        # JSON has no NaN. Python writes the bare word all the same, and JavaScript writes null.
        if re.search(r"`float`, got `null`|out of range", str(error)) or re.search("NaN|Infinity", text):
            raise InputError("not_finite", "The signal holds NaN, infinity or null. Use finite numbers only.") from None
        raise InputError("invalid_request", f"The body is not a signal: {str(error)[:200]}.") from None
