"""One family of errors, which feeds the problem replies, the OpenAPI page and a failed job's message."""

from typing import ClassVar, Literal

from kinetune_ml.errors import InputCode

ProblemCode = Literal[
    InputCode,
    "activity_in_use",
    "activity_required",
    "already_exists",
    "bad_csrf_token",
    "count_needed",
    "enrolment_closed",
    "enrolment_failed",
    "expired_token",
    "forbidden",
    "idempotency_key_reused",
    "internal_error",
    "invalid_token",
    "method_not_allowed",
    "missing_token",
    "model_pending",
    "needs_https",
    "no_public_url",
    "not_a_session",
    "not_cancellable",
    "not_empty",
    "not_enrolled",
    "not_found",
    "not_migrated",
    "past_is_fixed",
    "rate_limited",
    "recording_deleted",
    "session_conflict",
    "signal_removed",
    "too_long",
    "too_many",
    "unavailable",
    "unknown_activity",
    "unknown_revision",
    "unsupported_media",
    "version_withdrawn",
]


class Problem(Exception):
    """`detail` names the cause and the fix, and holds no sample or token. `code` is stable."""

    status: ClassVar[int] = 500

    def __init__(self, code: ProblemCode, detail: str, *, retry_after_s: int | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.retry_after_s = retry_after_s


class Unauthenticated(Problem):
    """The token is missing, unknown or revoked."""

    status = 401


class Forbidden(Problem):
    """The token may not do this."""

    status = 403


class NotFound(Problem):
    """There is no such thing."""

    status = 404


class Conflict(Problem):
    """The request does not fit the present state. With `Retry-After`, it will shortly."""

    status = 409


class TooLarge(Problem):
    """The body is over the limit."""

    status = 413


class UnsupportedMedia(Problem):
    """The body is not of a type that this route reads."""

    status = 415


class Invalid(Problem):
    """The input cannot be used, and sending it again will not help."""

    status = 422


class TooMany(Problem):
    """The token has sent too many requests. Retry after `Retry-After`."""

    status = 429


class Unavailable(Problem):
    """The database is out of reach, or not migrated. Retry later."""

    status = 503


def withdrawn() -> Conflict:
    return Conflict(
        "version_withdrawn",
        "This version held signal that has since been erased or withdrawn. Use another.",
    )
