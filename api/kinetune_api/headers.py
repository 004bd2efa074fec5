"""Headers that keep replies out of caches and frames, and the console's pages to their own files."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_COMMON = [(b"x-content-type-options", b"nosniff")]
_DATA = [*_COMMON, (b"cache-control", b"no-store")]
_PAGE = [
    *_COMMON,
    (b"cache-control", b"no-cache"),
    (b"content-security-policy", _POLICY),
    (b"referrer-policy", b"same-origin"),
]


class SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *(_PAGE if scope["path"].startswith("/console") else _DATA)]
            await send(message)

        await self.app(scope, receive, with_headers)
