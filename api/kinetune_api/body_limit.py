"""A limit on request bodies that a route can raise once it knows who is asking.

Starlette's own limit replies in plain text, and is fixed before the token is checked.
"""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LIMIT_MB = "kinetune.body_limit_mb"


class BodyTooLarge(HTTPException):
    """An `HTTPException`, because FastAPI turns any other error in reading a body into a 400."""

    def __init__(self, limit_mb: int) -> None:
        super().__init__(413, f"The body is over the limit of {limit_mb} MB. Send less in one request.")


class BodyLimit:
    """Refuses on the declared length before reading any, and else as soon as too much has come."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        def require(size: int) -> None:
            if size > (limit_mb := scope.get(LIMIT_MB, 1)) * 2**20:
                raise BodyTooLarge(limit_mb)

        async def limited() -> Message:
            nonlocal received
            if not received:
                require(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            require(received)
            return message

        await self.app(scope, limited if scope["type"] == "http" else receive, send)
