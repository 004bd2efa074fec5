from collections.abc import Iterator

import msgspec
from fastapi import Response
from fastapi.responses import StreamingResponse

from kinetune_ml.arrays import Array

_SLICE_VALUES = 20_000


def dataclass_json(content: object) -> Response:
    """Encode a reply that is too large or too frequent for pydantic to validate again."""
    return Response(msgspec.json.encode(content), media_type="application/json")


def streamed_arrays(**arrays: Array) -> Response:
    """Write a JSON object of arrays a slice at a time, so that a large one holds up no other request."""

    def pieces() -> Iterator[bytes]:
        for number, (name, array) in enumerate(arrays.items()):
            yield f'{"]," if number else "{"}"{name}":['.encode()
            step = max(1, _SLICE_VALUES * len(array) // array.size)
            for at in range(0, len(array), step):
                yield (b"," if at else b"") + msgspec.json.encode(array[at : at + step].tolist())[1:-1]
        yield b"]}"

    return StreamingResponse(pieces(), media_type="application/json")
