"""Who sent a request: by its bearer token, or by the console's cookie."""

import hmac

from fastapi import Request

from kinetune_api.service import Service
from kinetune_core import logs
from kinetune_core.access import tokens
from kinetune_core.access.caller import Caller
from kinetune_core.audit.schemas import Act, unrecorded
from kinetune_core.db.columns import now
from kinetune_core.errors import Forbidden, Unauthenticated

COOKIE = "kinetune_sign_in"
_NO_ONES_DATA = (
    "read_metrics",
    "read_sign_in",
    "list_cohorts",
    "read_cohort",
    "read_job",
    "list_trainings",
    "list_models",
)


def csrf_token(cookie: str) -> str:
    """Only a page that can read this service's replies learns it."""
    return hmac.new(cookie.encode(), b"csrf", "sha256").hexdigest()


async def authenticate(request: Request) -> Caller:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    kind = "bearer"
    if not scheme and (cookie := request.cookies.get(COOKIE)):
        secret, kind, sent = cookie, "cookie", request.headers.get("x-csrf-token", "")
        if request.method != "GET" and not hmac.compare_digest(sent.encode(), csrf_token(cookie).encode()):
            raise Forbidden("bad_csrf_token", "This request did not come from the console. Reload the page.")
    elif scheme.lower() != "bearer" or not secret:
        raise Unauthenticated("missing_token", "Send a token, as the header Authorization: Bearer TOKEN.")
    service, digest = Service.of(request), tokens.digest_of(secret)

    def ask() -> Caller:
        with service.database.read() as db:
            return tokens.authenticate(db, digest, kind)

    caller = await service.callers.get(kind + digest, ask)
    if caller.expires_at and caller.expires_at <= now():
        raise Unauthenticated("expired_token", "The token has expired. Ask for a new one.")
    service.rates.admit(caller)
    if (action := request.scope["route"].name) not in _NO_ONES_DATA:
        named = request.path_params
        subject = named.get("recording") or named.get("token") or named.get("job")
        who = logs.request_id.get() or "", caller.token_id, caller.owner, caller.role
        unrecorded.get().append(Act(*who, action, named.get("cohort"), named.get("person"), subject))
    return caller
