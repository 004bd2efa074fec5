"""The client's HTTP: refusals as errors, retries, paging and polling."""

import random
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

import httpx
import msgspec

from kinetune.bodies import Body, encode_json

Json = dict[str, Any]


class KinetuneError(Exception):
    """A refusal by the service, or a job that failed. `code` is stable; `status` is the HTTP status, if any."""

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.code, self.detail, self.status = code, detail, status


class Connection:
    """Requests that are safe to repeat are retried for `retry_s` seconds, while the service is away or busy."""

    def __init__(self, url: str, token: str, *, timeout_s: float = 60, retry_s: float = 30) -> None:
        token = token.strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise KinetuneError("invalid_token", "The token is empty, or holds characters that no token has.")
        self._http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=timeout_s)
        self._retry_s = retry_s

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        """Yield every item of a paged list."""
        while True:
            page = self.request("GET", path, query=query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def request(
        self,
        method: str,
        path: str,
        body: Json | Body | None = None,
        *,
        query: Json | None = None,
        idempotency_key: str | None = None,
        repeatable: bool = False,
    ) -> Json:
        """Call any route, and return its JSON reply. Raise `KinetuneError` if the service refuses.

        It is retried if it is a GET, PUT or PATCH, has an idempotency key, or is marked `repeatable`.
        """
        content, media_type = body if isinstance(body, Body) else encode_json(body)
        headers = {"Content-Type": media_type} | ({"Idempotency-Key": idempotency_key} if idempotency_key else {})
        params = {name: value for name, value in (query or {}).items() if value is not None}
        repeatable = repeatable or idempotency_key is not None or method in ("GET", "PUT", "PATCH")
        deadline = time.monotonic() + (self._retry_s if repeatable else 0)
        pause_s = 0.1
        while True:
            try:
                reply = self._http.request(method, path, content=content, params=params, headers=headers)
            except httpx.TransportError as error:
                failure = KinetuneError("unreachable", f"No answer from {self._http.base_url}: {error}")
                wait_s = pause_s
            else:
                if reply.is_success:
                    return msgspec.json.decode(reply.content or b"{}")
                failure = _refusal(reply)
                retry_after = reply.headers.get("Retry-After", "")
                if not retry_after and reply.status_code not in (502, 503, 504):
                    raise failure
                wait_s = int(retry_after) if retry_after.isdecimal() else pause_s
            if time.monotonic() + wait_s > deadline:
                raise failure
            # Clients that lost the service together should not all come back together.
            time.sleep(wait_s * random.uniform(1, 1.3))
            pause_s = min(2 * pause_s, 5)

    def _poll(self, path: str, timeout_s: float, on_progress: Callable[[Json], None] | None = None) -> Json:
        """Read a path until its `state` is final, and return that reply. Raise if it failed or was cancelled."""
        deadline, pause_s = time.monotonic() + timeout_s, 0.02
        while (reply := self.request("GET", path))["state"] in ("queued", "running", "pending"):
            if on_progress:
                on_progress(reply)
            if time.monotonic() > deadline:
                raise KinetuneError(
                    "timeout", f"Still {reply['state']} after {timeout_s:g} s. {reply.get('detail', '')}"
                )
            time.sleep(pause_s)
            pause_s = min(1.5 * pause_s, 0.5)
        if reply["state"] in ("failed", "cancelled"):
            raise KinetuneError(reply["state"], reply.get("error") or reply.get("detail") or reply["state"])
        return reply


def _refusal(reply: httpx.Response) -> KinetuneError:
    if reply.headers.get("Content-Type") == "application/problem+json":
        problem = reply.json()
        return KinetuneError(problem["code"], problem["detail"], reply.status_code)
    return KinetuneError("http_error", f"{reply.url} answered {reply.status_code}.", reply.status_code)
