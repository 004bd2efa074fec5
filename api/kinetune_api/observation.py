"""What is noted of every request: its id, its line in the log, its metrics, and its entry in the audit log."""

import logging
from random import getrandbits
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kinetune_api import metrics
from kinetune_api.headers import security_headers
from kinetune_core import logs
from kinetune_core.audit.service import ReadBuffer

#: Where authentication leaves a request's `AuditEvent`, in its ASGI scope.
AUDIT_EVENT = "kinetune.audit_event"
#: These routes are called constantly, so they are logged only when they fail.
_QUIET_ROUTES = ("predict", "live", "ready", "read_metrics", "other")

log = logging.getLogger(__name__)


class Observed:
    """ASGI middleware that adds a request id and security headers, and then logs, times and audits the request."""

    def __init__(self, app: ASGIApp, audited_reads: ReadBuffer) -> None:
        self.app = app
        self._audited_reads = audited_reads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = perf_counter()
        request_id = f"{getrandbits(64):016x}"
        status = 500  # Stays so if the app fails before it replies.
        logs.request_id.set(request_id)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    *security_headers(scope["path"]),
                    (b"x-request-id", request_id.encode()),
                ]
            await send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        finally:
            route = getattr(scope.get("route"), "name", None) or "other"
            seconds = perf_counter() - started
            metrics.requests(route, status).observe(seconds)
            event = scope.get(AUDIT_EVENT)
            if event and not event.is_recorded and status < 400:
                self._audited_reads.add(event)
            if status >= 400 or route not in _QUIET_ROUTES:
                # The path would tie a person's id to a time of day. The audit log has it, under this request's id.
                fields = {"route": route, "status": status, "ms": round(1000 * seconds, 1)}
                log.info("%s answered %d.", route, status, extra={"fields": fields})
