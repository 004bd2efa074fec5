"""Posting events to webhooks, beside the worker's jobs. Each has a thread, so one that hangs does not stop the rest."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

import httpx
from standardwebhooks import Webhook as Signer

from kinetune_core.db.columns import now
from kinetune_core.db.database import OUTAGES, Database
from kinetune_core.events import deliveries
from kinetune_core.events.deliveries import Delivery
from kinetune_core.periodic import every

_POLL_S = 0.5
#: The most webhooks that one worker sends to at a time.
_MAX_THREADS = 16
#: A webhook then gives up its thread, in case others are waiting for one.
_TURN_S = 10
#: A lease outlasts the request's time limit by this much, for recording the outcome.
_LEASE_MARGIN_S = 5

log = logging.getLogger(__name__)


class WebhookSender:
    def __init__(self, database: Database, timeout_s: float) -> None:
        self._database = database
        self._timeout_s = timeout_s
        self._threads: dict[int, Thread] = {}
        self._stopping = Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Send until the block ends. A delivery that is under way then is made again once its lease runs out."""
        with every(_POLL_S, self._start_due_webhooks):
            try:
                yield
            finally:
                self._stopping.set()

    def _start_due_webhooks(self) -> None:
        self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
        with self._database.read() as db:
            waiting = [key for key in deliveries.due_webhooks(db) if key not in self._threads]
        for key in waiting[: _MAX_THREADS - len(self._threads)]:
            self._threads[key] = Thread(target=self._run_thread, args=[key], name="webhook", daemon=True)
            self._threads[key].start()

    def _run_thread(self, webhook_key: int) -> None:
        try:
            asyncio.run(self._send_while_due(webhook_key))
        except OUTAGES as error:
            log.warning("The database did not answer: %s", getattr(error, "orig", error))

    async def _send_while_due(self, webhook_key: int) -> None:
        turn_ends_at = time.monotonic() + _TURN_S
        # httpx's own limits are for each read, which a receiver that answers slowly never reaches.
        async with httpx.AsyncClient(timeout=None, follow_redirects=False) as http:
            while not self._stopping.is_set() and time.monotonic() < turn_ends_at:
                with self._database.write() as db:
                    delivery = deliveries.claim(db, webhook_key, self._timeout_s + _LEASE_MARGIN_S)
                if delivery is None:
                    return
                error = await self._post(http, delivery)
                if error:
                    log.warning("Webhook %s did not take event %s: %s", delivery.webhook_id, delivery.event_id, error)
                with self._database.write() as db:
                    deliveries.finish(db, delivery, error)

    async def _post(self, http: httpx.AsyncClient, delivery: Delivery) -> str | None:
        """Return why the delivery failed, or `None`. The reply's body is never read."""
        body, sent_at = delivery.message.model_dump_json(), now()
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery.event_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": Signer(delivery.secret).sign(delivery.event_id, sent_at, body),
        }
        try:
            async with asyncio.timeout(self._timeout_s):
                async with http.stream("POST", delivery.url, content=body, headers=headers) as reply:
                    return None if reply.is_success else f"It answered {reply.status_code}."
        except TimeoutError:
            return f"It did not answer within {self._timeout_s:g} s."
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own text may quote the address, which may hold a secret.
            return f"It could not be reached ({type(error).__name__})."
