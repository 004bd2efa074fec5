"""The client's request bodies. NumPy's arrays are taken without importing it."""

from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import msgspec


class Body(NamedTuple):
    content: bytes | None
    media_type: str


def encode_json(value: Any) -> Body:
    content = None if value is None else msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
    return Body(content, "application/json")


def encode_signal(samples: Any, hints: dict[str, Any]) -> tuple[Body, dict[str, Any]]:
    """Return a signal's request body and query parameters. A file is sent unparsed, for the service to read."""
    query = {name: value.isoformat() if isinstance(value, datetime) else value for name, value in hints.items()}
    if isinstance(samples, str | PathLike):
        return Body(Path(samples).read_bytes(), "text/csv"), query
    timestamps = query.pop("timestamps", None)
    # A signal with timestamps goes as JSON, since they would lose their precision as float32.
    if timestamps is None and _is_table_of_floats(samples):
        body = Body(samples.astype("<f4").tobytes(), "application/octet-stream")
        return body, query | {"channels": samples.shape[1]}
    return encode_json({"samples": samples, "timestamps": timestamps}), query


def _is_table_of_floats(samples: Any) -> bool:
    return getattr(getattr(samples, "dtype", None), "kind", None) == "f" and samples.ndim == 2
