from typing import Any

import msgspec
from fastapi import Response


def plain_json(content: Any) -> Response:
    """For replies too large or too frequent to pass through their pydantic model, which documents them."""
    return Response(msgspec.json.encode(content), media_type="application/json")
