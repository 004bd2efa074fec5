"""Receiving a request's signal, and parsing it without blocking the event loop."""

from dataclasses import dataclass
from functools import partial
from hashlib import sha256

import msgspec
from anyio import to_process, to_thread
from fastapi import Request
from pydantic import Field
from starlette.datastructures import UploadFile

from kinetune_api.body_limit import LIMIT_MB
from kinetune_api.context import Context
from kinetune_api.service import Service
from kinetune_core.errors import Invalid, UnsupportedMedia
from kinetune_core.recordings.joining import require_bounded
from kinetune_core.recordings.schemas import SessionKey
from kinetune_ml import Layout
from kinetune_ml.reading import Form, Hints, Reading, read_signal
from kinetune_ml.reading.bodies import JsonSignal, merge_hints

_MULTIPART = "multipart/form-data"
_FILE_TYPES = (
    "text/csv",
    "text/plain",
    "text/tab-separated-values",
    "application/csv",
    "application/vnd.ms-excel",
    "application/zip",
    "application/x-zip-compressed",
    "application/gzip",
)
_FORMS: dict[str, Form] = {"application/json": "json", "application/octet-stream": "float32"}
_FORMS |= dict.fromkeys((*_FILE_TYPES, _MULTIPART), "file")
#: A body this small holds a few windows, and takes less time to read than to hand to a thread.
_MAX_INLINE_BYTES = 100_000
#: Above these sizes, reading holds the GIL for long enough to delay other requests, so another process does it.
_MAX_THREAD_BYTES: dict[Form, int] = {"json": 2**20, "file": 2**25, "float32": 2**40}
_ZIP_MAGIC = b"PK\x03\x04"
#: How a zip file, a gzip file and a JSON object begin.
_SLOW_FILE_PREFIXES = (b"PK", b"\x1f\x8b", b"{")

_BINARY = {"schema": {"type": "string", "format": "binary"}}
_FILE_FIELD = {"type": "object", "required": ["file"], "properties": {"file": _BINARY["schema"]}}
OPENAPI_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": msgspec.json.schema(JsonSignal)["$defs"]["JsonSignal"]},
            _MULTIPART: {"schema": _FILE_FIELD},
            **dict.fromkeys(("text/csv", "application/zip", "application/octet-stream"), _BINARY),
        },
    }
}


class SignalQuery(Hints):
    session: SessionKey | None = Field(default=None, description="Signals with the same key join into one recording.")


@dataclass(frozen=True)
class Body:
    data: bytes
    form: Form
    hints: Hints

    @property
    def is_small(self) -> bool:
        return self.form != "file" and len(self.data) <= _MAX_INLINE_BYTES

    def digest(self) -> str:
        """Return a hash that is the same for a retry, though a multipart upload's boundary differs each time."""
        hasher = sha256(self.hints.model_dump_json(exclude_none=True).encode())
        hasher.update(self.data)
        return hasher.hexdigest()


async def receive(request: Request, hints: Hints) -> Body:
    """Return a request's unparsed body. This raises the body limit, so authenticate the caller first."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in _FORMS:
        raise UnsupportedMedia(
            "unsupported_media",
            "Send the signal as application/json, text/csv, application/zip, application/octet-stream (float32), "
            "or a multipart upload.",
        )
    request.scope[LIMIT_MB] = Service.of(request).settings.max_signal_mb
    if media_type != _MULTIPART:
        data = await request.body()
        return Body(data, "file" if data.startswith(_ZIP_MAGIC) else _FORMS[media_type], hints)
    async with request.form(max_files=1, max_fields=len(Hints.model_fields)) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise Invalid("invalid_request", "A multipart upload needs a file, in the field named file.")
        if others := sorted(set(form) - {"file", *Hints.model_fields}):
            raise Invalid("invalid_request", f"Give {others[0][:50]!r} in the query, not in the form.")
        data = await file.read()
        form_hints = {name: form[name] for name in form if name != "file"}
        return Body(data, "file", merge_hints(hints, form_hints))


async def read(context: Context, body: Body, layout: Layout) -> Reading:
    """Parse a body into a `Reading`: inline if it is small, else in a thread or, if very slow, in another process."""
    service, caller = context.service, context.caller
    max_bytes = service.settings.max_signal_mb * 2**20
    reader = partial(read_signal, form=body.form, usual_platform=caller.platform, max_bytes=max_bytes)
    if body.is_small:
        reading = reader(body.data, layout.sensor, body.hints)
    elif _needs_process(body):
        # Plain hints, so that the other process need not import the API.
        hints = Hints(**body.hints.model_dump(include=set(Hints.model_fields), exclude_unset=True))
        reading = await to_process.run_sync(reader, body.data, layout.sensor, hints, limiter=service.reader_processes)
    else:
        reading = await to_thread.run_sync(reader, body.data, layout.sensor, body.hints, limiter=service.reader_threads)
    require_bounded(reading.signal.duration_s, len(reading.signal.samples), layout)
    return reading


def _needs_process(body: Body) -> bool:
    # A file that is compressed, or is JSON after all, takes as long as JSON for its size.
    is_like_json = body.form == "file" and body.data[:100].lstrip().startswith(_SLOW_FILE_PREFIXES)
    return len(body.data) > _MAX_THREAD_BYTES["json" if is_like_json else body.form]
