"""Headers that keep replies out of caches and frames, and the console's pages to their own files."""

_POLICY = b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_COMMON = [(b"x-content-type-options", b"nosniff")]
_DATA = [*_COMMON, (b"cache-control", b"no-store")]
_PAGE = [
    *_COMMON,
    (b"cache-control", b"no-cache"),
    (b"content-security-policy", _POLICY),
    (b"referrer-policy", b"same-origin"),
]


def security_headers(path: str) -> list[tuple[bytes, bytes]]:
    return _PAGE if path.startswith("/console") else _DATA
