"""A limit on request bodies that a route can raise once it knows who is asking. Gzip counts as it inflates.

Starlette's own limit replies in plain text, and is fixed before the token is checked.
"""

import zlib

from anyio.lowlevel import checkpoint
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kinetune_core.errors import Invalid, Problem, TooLarge, Unavailable, UnsupportedMedia

LIMIT_MB = "kinetune.body_limit_mb"
_GZIP = 16 + zlib.MAX_WBITS
#: So much is inflated before other requests get a turn.
_INFLATE_BYTES = 2**19
#: A body up to this size is outside the shared budget.
_SMALL_BYTES = 2**20


class BadBody(HTTPException):
    """A problem inside an `HTTPException`, because FastAPI turns any other error in reading a body into a 400."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.status)
        self.problem = problem


class BodyLimit:
    """Large bodies also share a budget of twice the limit, since each is held in memory until its reply."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = _Body(self, scope, receive)
        try:
            await self.app(scope, body if scope["type"] == "http" else receive, send)
        finally:
            self.held_bytes -= body.held_bytes


class _Body:
    """Refuses on the declared length before reading any, and else as soon as too much has come."""

    def __init__(self, shared: BodyLimit, scope: Scope, receive: Receive) -> None:
        self._shared, self._scope, self._receive = shared, scope, receive
        self._received = self._inflated = self.held_bytes = 0
        self._inflater: zlib._Decompress | None = None
        self._waiting, self._more = b"", True

    async def __call__(self) -> Message:
        if not self._received:
            self._read_headers()
        if self._waiting:
            await checkpoint()
            return self._inflate()
        message = await self._receive()
        self._received += len(message.get("body", b""))
        self._hold(self._received)
        if self._inflater is None or message["type"] != "http.request":
            return message
        self._waiting, self._more = message.get("body", b""), message.get("more_body", False)
        return self._inflate()

    def _read_headers(self) -> None:
        headers = dict(self._scope["headers"])
        self._require(int(headers.get(b"content-length", 0)))
        encoding = headers.get(b"content-encoding", b"identity").strip().lower()
        if encoding in (b"gzip", b"x-gzip"):
            self._inflater = zlib.decompressobj(_GZIP)
        elif encoding != b"identity":
            raise BadBody(UnsupportedMedia("unsupported_media", "The only Content-Encoding that is read is gzip."))

    def _inflate(self) -> Message:
        assert self._inflater
        if self._inflater.eof and self._waiting:
            self._inflater = zlib.decompressobj(_GZIP)
        try:
            body = self._inflater.decompress(self._waiting, _INFLATE_BYTES)
            self._waiting = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
            if not (more := self._more or bool(self._waiting)):
                body += self._inflater.flush()
                if not self._inflater.eof:
                    raise zlib.error
        except zlib.error:
            raise BadBody(Invalid("unreadable", "The body is not gzip, or is cut short.")) from None
        self._inflated += len(body)
        self._hold(self._inflated)
        return {"type": "http.request", "body": body, "more_body": more}

    def _hold(self, size: int) -> None:
        self._require(size)
        if size > max(_SMALL_BYTES, self.held_bytes):
            self._shared.held_bytes += size - self.held_bytes
            self.held_bytes = size
            if self._shared.held_bytes > 2 * self._scope[LIMIT_MB] * 2**20:
                raise BadBody(
                    Unavailable("unavailable", "Too many large uploads are under way. Retry.", retry_after_s=5)
                )

    def _require(self, size: int) -> None:
        if size > (limit_mb := self._scope.get(LIMIT_MB, 1)) * 2**20:
            message = f"The body is over the limit of {limit_mb} MB, inflated. Send less in one request."
            raise BadBody(TooLarge("too_large", message))
