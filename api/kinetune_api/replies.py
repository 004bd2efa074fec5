from collections.abc import Iterator

import msgspec
from fastapi import Response
from fastapi.responses import StreamingResponse

from kinetune_ml.arrays import Array

#: About how many numbers are encoded at a time.
_SLICE_VALUES = 20_000


def dataclass_json(content: object) -> Response:
    """Encode a reply that is too large or too frequent for pydantic to validate again."""
    return Response(msgspec.json.encode(content), media_type="application/json")


def streamed_arrays(**arrays: Array) -> Response:
    """Write a JSON object of arrays a slice at a time, so that a large one holds up no other request."""

    def pieces() -> Iterator[bytes]:
        for number, (name, array) in enumerate(arrays.items()):
            before_key = "]," if number else "{"
            yield f'{before_key}"{name}":['.encode()
            slice_rows = max(1, _SLICE_VALUES * len(array) // array.size)
            for first in range(0, len(array), slice_rows):
                json_list = msgspec.json.encode(array[first : first + slice_rows].tolist())
                without_brackets = json_list[1:-1]
                yield (b"," if first else b"") + without_brackets
        yield b"]}"

    return StreamingResponse(pieces(), media_type="application/json")
