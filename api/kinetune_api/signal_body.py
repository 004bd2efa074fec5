"""Reading the signal in a request."""

import re
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from threading import Lock
from typing import Annotated, Any

import msgspec
import numpy as np
from fastapi import Request
from pydantic import AwareDatetime, Field

from kinetune_api.body_limit import LIMIT_MB
from kinetune_api.service import Service
from kinetune_core import fields
from kinetune_core.errors import Invalid, UnsupportedMedia
from kinetune_core.recordings.service import require_bounded
from kinetune_ml import Layout, Signal
from kinetune_ml.units import Units, in_sensor_units


class SignalQuery(fields.Request):
    """What may be said of a signal in the query, where its body does not say it."""

    rate_hz: float | None = None
    units: Units | None = Field(default=None, description="Of acceleration. By default, told from gravity.")
    started_at: AwareDatetime | None = None


class JsonSignal(msgspec.Struct, forbid_unknown_fields=True):
    """Rows of samples, with `rate_hz` or with `timestamps` in seconds."""

    samples: list[list[float]]
    rate_hz: float | None = None
    timestamps: list[float] | None = None
    units: Units | None = None
    started_at: Annotated[datetime, msgspec.Meta(tz=True)] | None = None


#: Decoded JSON takes about nine times the room of its text, so large bodies take turns.
_LARGE_BYTES = 2**22
_one_large_body = Lock()
_DECODER = msgspec.json.Decoder(JsonSignal)
_SCHEMA = msgspec.json.schema(JsonSignal)["$defs"]["JsonSignal"]
OPENAPI_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": _SCHEMA}}}}


@dataclass(frozen=True)
class PostedSignal:
    signal: Signal
    started_at: datetime | None


async def receive(request: Request) -> bytes:
    """The body of a request whose caller is known."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise UnsupportedMedia("unsupported_media", "Send the signal with Content-Type: application/json.")
    request.scope[LIMIT_MB] = Service.of(request).settings.max_signal_mb
    return await request.body()


def parse(body: bytes, query: SignalQuery, layout: Layout) -> PostedSignal:
    with _one_large_body if len(body) > _LARGE_BYTES else nullcontext():
        return _parse(body, query, layout)


def _parse(body: bytes, query: SignalQuery, layout: Layout) -> PostedSignal:
    posted = _decode(body)
    rows = posted.samples
    width = len(rows[0]) if rows else 0
    if len(set(map(len, rows))) > 1:
        odd = next(index for index, row in enumerate(rows) if len(row) != width)
        raise Invalid("ragged_rows", f"The rows are ragged: row 0 has {width} values, and row {odd} {len(rows[odd])}.")
    samples = np.fromiter(chain.from_iterable(rows), np.float64, len(rows) * width).reshape(len(rows), width)

    signal = Signal.of(samples, rate_hz=_agreed("rate_hz", posted, query), timestamps=posted.timestamps)
    signal = in_sensor_units(signal, layout.sensor, _agreed("units", posted, query))
    require_bounded(signal, layout)
    started_at = _agreed("started_at", posted, query)
    if started_at and not 1 < started_at.year < 9999:
        raise Invalid("invalid_request", "started_at is outside the calendar's range.")
    return PostedSignal(signal, started_at and started_at.astimezone(UTC))


def _decode(body: bytes) -> JsonSignal:
    try:
        return _DECODER.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        # JSON has no NaN. Python writes the bare word all the same, and JavaScript writes null.
        if re.search(r"`float`, got `null`|out of range", str(error)) or re.search(rb"NaN|Infinity", body):
            raise Invalid("not_finite", "The signal holds NaN, infinity or null. Use finite numbers only.") from None
        raise Invalid("invalid_request", f"The body is not a signal: {str(error)[:200]}.") from None


def _agreed(name: str, posted: JsonSignal, query: SignalQuery) -> Any:
    in_body, in_query = getattr(posted, name), getattr(query, name)
    if None not in (in_body, in_query) and in_body != in_query:
        raise Invalid("invalid_request", f"{name} differs between the body and the query. Give it once.")
    return in_query if in_body is None else in_body
