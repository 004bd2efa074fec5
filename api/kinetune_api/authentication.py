"""Who sent a request: by its bearer token, or by the console's cookie."""

import hmac

from fastapi import Request

from kinetune_api.context import Context
from kinetune_api.observation import AUDIT_EVENT
from kinetune_api.service import Service
from kinetune_core import logs
from kinetune_core.access import tokens
from kinetune_core.access.caller import Caller
from kinetune_core.audit.schemas import AuditEvent
from kinetune_core.db.columns import now
from kinetune_core.errors import Forbidden, Unauthenticated

COOKIE = "kinetune_sign_in"
#: The routes that show no one's data, and so are not audited.
_UNAUDITED = (
    "read_metrics",
    "read_sign_in",
    "list_cohorts",
    "read_cohort",
    "read_job",
    "list_trainings",
    "list_models",
)


def csrf_token(cookie: str) -> str:
    """Derive the token that goes with a cookie. Only a page that can read this service's replies learns it."""
    return hmac.new(cookie.encode(), b"csrf", "sha256").hexdigest()


async def authenticate(request: Request) -> Context:
    """Find the caller, count the request against their rate, and begin its audit event."""
    service = Service.of(request)
    kind, secret = _credential(request)
    digest = tokens.digest_of(secret)

    def load_caller() -> Caller:
        with service.database.read() as db:
            return tokens.authenticate(db, digest, kind)

    caller = await service.backend.caches.callers.get((kind, digest), load_caller)
    if caller.expires_at and caller.expires_at <= now():
        raise Unauthenticated("expired_token", "The token has expired. Ask for a new one.")
    service.rate_limiter.admit(caller)
    event = request.scope[AUDIT_EVENT] = _audit_event(request, caller)
    return Context(service, caller, event)


def _credential(request: Request) -> tuple[str, str]:
    """Return the kind of token that the request carries, and its secret."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if not scheme and (cookie := request.cookies.get(COOKIE)):
        sent = request.headers.get("x-csrf-token", "")
        if request.method != "GET" and not hmac.compare_digest(sent.encode(), csrf_token(cookie).encode()):
            raise Forbidden("bad_csrf_token", "This request did not come from the console. Reload the page.")
        return "cookie", cookie
    if scheme.lower() != "bearer" or not secret:
        raise Unauthenticated("missing_token", "Send a token, as the header Authorization: Bearer TOKEN.")
    return "bearer", secret


def _audit_event(request: Request, caller: Caller) -> AuditEvent | None:
    action, path = request.scope["route"].name, request.path_params
    if action in _UNAUDITED:
        return None
    return AuditEvent(
        request_id=logs.request_id.get() or "",
        token_id=caller.token_id,
        owner=caller.owner,
        role=caller.role,
        action=action,
        cohort=path.get("cohort"),
        person=path.get("person"),
        subject=path.get("recording") or path.get("token") or path.get("job"),
    )
