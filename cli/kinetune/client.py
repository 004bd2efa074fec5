"""The Python client. Replies are the service's JSON, as dictionaries."""

import random
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self
from urllib.parse import quote
from uuid import uuid4

import httpx
import msgspec

from kinetune.bodies import Body, encode_json, encode_signal

Json = dict[str, Any]


class KinetuneError(Exception):
    """A refusal by the service, or a job that failed. `code` is stable; `status` is the HTTP status, if any."""

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.code, self.detail, self.status = code, detail, status


class Client:
    """Requests that are safe to repeat are retried for `retry_s` seconds, while the service is away or busy.

    Where a method takes `samples`, an array, a list of rows or the path of an exported file will do. `**signal`
    describes it: `rate_hz` or `timestamps`, which a file may hold itself; and optionally `units`, `gyro_units`,
    `platform`, `started_at`, `columns` and `session`.
    """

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

    def create_cohort(self, cohort: str, activities: Sequence[str], sensor: Json, **fields: Any) -> Json:
        body = {"id": cohort, "activities": activities, "sensor": sensor, **fields}
        return self.request("POST", "/v1/cohorts", body)

    def cohort(self, cohort: str) -> Json:
        return self.request("GET", _path(cohort))

    def set_activities(self, cohort: str, activities: Sequence[str]) -> Json:
        return self.request("PATCH", _path(cohort), {"activities": activities})

    def create_person(self, cohort: str, person: str, **fields: Any) -> Json:
        return self.request("POST", _path(cohort, "people"), {"id": person, **fields})

    def ensure_person(self, cohort: str, person: str) -> Json:
        """The person, made if they are new."""
        try:
            return self.request("GET", _path(cohort, "people", person))
        except KinetuneError as error:
            if error.code != "not_found":
                raise
        return self.create_person(cohort, person)

    def update_person(self, cohort: str, person: str, **fields: Any) -> Json:
        return self.request("PATCH", _path(cohort, "people", person), fields)

    def erase_person(self, cohort: str, person: str) -> None:
        self.request("DELETE", _path(cohort, "people", person))

    def upload(
        self,
        cohort: str,
        person: str,
        samples: Any,
        *,
        purpose: str = "session",
        activity: str | None = None,
        idempotency_key: str | None = None,
        **signal: Any,
    ) -> Json:
        """Store a recording, once, however often the request has to be sent."""
        body, query = encode_signal(samples, signal)
        query |= {"purpose": purpose, "activity": activity}
        path = _path(cohort, "people", person, "recordings")
        return self.request("POST", path, body, query=query, idempotency_key=idempotency_key or uuid4().hex)

    def recordings(self, cohort: str, person: str, **only: str) -> Iterator[Json]:
        return self.items(_path(cohort, "people", person, "recordings"), **only)

    def enrol(self, cohort: str, person: str, support: Mapping[str, Any], **signal: Any) -> Json:
        """Upload samples of each activity as support, and wait for the personal model."""
        for activity, samples in support.items():
            self.upload(cohort, person, samples, purpose="support", activity=activity, **signal)
        return self.wait_for_enrolment(cohort, person)

    def wait_for_enrolment(self, cohort: str, person: str, timeout_s: float = 120) -> Json:
        """The enrolment, once it is `ready` or `incomplete`."""
        return self._poll(_path(cohort, "people", person, "enrolment"), timeout_s)

    def predict(
        self,
        cohort: str,
        person: str,
        samples: Any,
        *,
        model: str | int = "live",
        support_revision: int = 0,
        **signal: Any,
    ) -> Json:
        body, query = encode_signal(samples, signal)
        query |= {"model": model, "support_revision": support_revision}
        return self.request("POST", _path(cohort, "people", person, "predictions"), body, query=query, repeatable=True)

    def wait_for_analysis(self, cohort: str, person: str, recording: str, timeout_s: float = 120) -> Json:
        return self._poll(_path(cohort, "people", person, "recordings", recording, "analysis"), timeout_s)

    def prescribe(self, cohort: str, person: str, activity: str, **dose: Any) -> Json:
        """`dose` holds `sets`, `repetitions` or `seconds`, and perhaps `days_per_week`, `starts_on` and `ends_on`."""
        return self.request("POST", _path(cohort, "people", person, "prescriptions"), {"activity": activity, **dose})

    def adherence(self, cohort: str, person: str, **days: Any) -> Json:
        return self.request("GET", _path(cohort, "people", person, "adherence"), query=days)

    def start_training(self, cohort: str, **request: Any) -> Json:
        """Queue a training, and return its job. `request` may hold `method`, `promote`, `options` and `seed`."""
        return self.request("POST", _path(cohort, "trainings"), request)

    def wait_for_job(
        self, job: str, timeout_s: float = float("inf"), on_progress: Callable[[Json], None] | None = None
    ) -> Json:
        return self._poll(f"/v1/jobs/{quote(job, safe='')}", timeout_s, on_progress)

    def models(self, cohort: str) -> Iterator[Json]:
        return self.items(_path(cohort, "models"))

    def set_live(self, cohort: str, version: int) -> Json:
        return self.request("PUT", _path(cohort, "aliases", "live"), {"version": version})

    def create_token(self, role: str, **scope: Any) -> Json:
        return self.request("POST", "/v1/tokens", {"role": role, **scope})

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        """Every item of a paged list."""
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
        """Call any route."""
        content, media_type = body if isinstance(body, Body) else encode_json(body)
        headers = {"Content-Type": media_type} | ({"Idempotency-Key": idempotency_key} if idempotency_key else {})
        params = {name: value for name, value in (query or {}).items() if value is not None}
        repeatable = repeatable or idempotency_key is not None or method in ("GET", "PUT", "PATCH")
        deadline, pause_s = time.monotonic() + (self._retry_s if repeatable else 0), 0.1
        while True:
            try:
                reply = self._http.request(method, path, content=content, params=params, headers=headers)
            except httpx.TransportError as error:
                failure, wait_s = (
                    KinetuneError("unreachable", f"No answer from {self._http.base_url}: {error}"),
                    pause_s,
                )
            else:
                if reply.is_success:
                    return msgspec.json.decode(reply.content or b"{}")
                failure, asked = _refusal(reply), reply.headers.get("Retry-After", "")
                if not asked and reply.status_code not in (502, 503, 504):
                    raise failure
                wait_s = int(asked) if asked.isdecimal() else pause_s
            if time.monotonic() + wait_s > deadline:
                raise failure
            # Clients that lost the service together should not all come back together.
            time.sleep(wait_s * random.uniform(1, 1.3))
            pause_s = min(2 * pause_s, 5)

    def _poll(self, path: str, timeout_s: float, on_progress: Callable[[Json], None] | None = None) -> Json:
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


def _path(*parts: str) -> str:
    # Dots are escaped too, or an id of ".." would be read as a step up the path.
    return "/v1/cohorts/" + "/".join(quote(part, safe="").replace(".", "%2E") for part in parts)


def _refusal(reply: httpx.Response) -> KinetuneError:
    if reply.headers.get("Content-Type") == "application/problem+json":
        problem = reply.json()
        return KinetuneError(problem["code"], problem["detail"], reply.status_code)
    return KinetuneError("http_error", f"{reply.url} answered {reply.status_code}.", reply.status_code)
