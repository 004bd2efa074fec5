"""A limit on request bodies that a route can raise once it knows who is asking. Gzip counts as it inflates.

Starlette's own limit replies in plain text, and is fixed before the token is checked.
"""

import zlib

from anyio.lowlevel import checkpoint
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kinetune_core.errors import Invalid, Problem, TooLarge, Unavailable, UnsupportedMedia

#: The key in the ASGI scope under which a route sets its own limit.
LIMIT_MB = "kinetune.body_limit_mb"
_DEFAULT_LIMIT_MB = 1
_BYTES_PER_MB = 2**20
#: The `wbits` value with which zlib expects a gzip header and trailer.
_GZIP_WBITS = 16 + zlib.MAX_WBITS
#: The most bytes that are inflated before other requests get a turn on the event loop.
_INFLATE_STEP_BYTES = 2**19
#: A body up to this size does not count towards the shared memory budget.
_SMALL_BODY_BYTES = 2**20


class BadBody(HTTPException):
    """A problem inside an `HTTPException`, because FastAPI turns any other error in reading a body into a 400."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.status)
        self.problem = problem


class BodyLimit:
    """ASGI middleware that limits each request's body, and the memory that large bodies take together.

    Each body is held in memory until its reply, so large ones share a budget of twice the limit.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limited = _LimitedReceive(self, scope, receive)
        try:
            await self.app(scope, limited if scope["type"] == "http" else receive, send)
        finally:
            self.held_bytes -= limited.held_bytes


class _LimitedReceive:
    """One request's ASGI `receive`, which inflates gzip and enforces the limit.

    It checks Content-Length before reading anything, and then the running total after each message.
    """

    def __init__(self, middleware: BodyLimit, scope: Scope, receive: Receive) -> None:
        self._middleware = middleware
        self._scope = scope
        self._receive = receive
        self._received_bytes = 0
        self._inflated_bytes = 0
        #: This request's part of the shared budget.
        self.held_bytes = 0
        self._inflater: zlib._Decompress | None = None
        #: Gzip data that has been received but not yet inflated.
        self._compressed = b""
        self._client_has_more = True

    async def __call__(self) -> Message:
        if not self._received_bytes:
            self._read_headers()
        if self._compressed:
            await checkpoint()
            return self._inflate_step()
        message = await self._receive()
        self._received_bytes += len(message.get("body", b""))
        self._reserve(self._received_bytes)
        if self._inflater is None or message["type"] != "http.request":
            return message
        self._compressed = message.get("body", b"")
        self._client_has_more = message.get("more_body", False)
        return self._inflate_step()

    def _read_headers(self) -> None:
        headers = dict(self._scope["headers"])
        self._require_within_limit(int(headers.get(b"content-length", 0)))
        encoding = headers.get(b"content-encoding", b"identity").strip().lower()
        if encoding in (b"gzip", b"x-gzip"):
            self._inflater = zlib.decompressobj(_GZIP_WBITS)
        elif encoding != b"identity":
            raise BadBody(UnsupportedMedia("unsupported_media", "The only Content-Encoding that is read is gzip."))

    def _inflate_step(self) -> Message:
        """Inflate the next part of the body, and return it as an ASGI message."""
        assert self._inflater
        if self._inflater.eof and self._compressed:
            # A gzip body may hold several members in a row, and each needs an inflater of its own.
            self._inflater = zlib.decompressobj(_GZIP_WBITS)
        try:
            body = self._inflater.decompress(self._compressed, _INFLATE_STEP_BYTES)
            self._compressed = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
            has_more = self._client_has_more or bool(self._compressed)
            if not has_more:
                body += self._inflater.flush()
                if not self._inflater.eof:
                    raise zlib.error
        except zlib.error:
            raise BadBody(Invalid("unreadable", "The body is not gzip, or is cut short.")) from None
        self._inflated_bytes += len(body)
        self._reserve(self._inflated_bytes)
        return {"type": "http.request", "body": body, "more_body": has_more}

    def _reserve(self, total_bytes: int) -> None:
        """Check the body's size so far against the limit, and count it towards the shared budget if it is large."""
        self._require_within_limit(total_bytes)
        if total_bytes > max(_SMALL_BODY_BYTES, self.held_bytes):
            self._middleware.held_bytes += total_bytes - self.held_bytes
            self.held_bytes = total_bytes
            budget_bytes = 2 * self._scope[LIMIT_MB] * _BYTES_PER_MB
            if self._middleware.held_bytes > budget_bytes:
                raise BadBody(
                    Unavailable("unavailable", "Too many large uploads are under way. Retry.", retry_after_s=5)
                )

    def _require_within_limit(self, total_bytes: int) -> None:
        limit_mb = self._scope.get(LIMIT_MB, _DEFAULT_LIMIT_MB)
        if total_bytes > limit_mb * _BYTES_PER_MB:
            message = f"The body is over the limit of {limit_mb} MB, inflated. Send less in one request."
            raise BadBody(TooLarge("too_large", message))
