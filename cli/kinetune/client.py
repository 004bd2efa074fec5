"""The Python client. Replies are the service's JSON, as dictionaries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from kinetune.bodies import encode_signal
from kinetune.connection import Connection, Json, KinetuneError


class Client(Connection):
    """A client of a Kinetune service.

    Where a method takes `samples`, an array, a list of rows or the path of an exported file will do. `**signal`
    describes it: `rate_hz` or `timestamps`, which a file may hold itself; and optionally `units`, `gyro_units`,
    `platform`, `started_at`, `columns` and `session`.
    """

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
        """Return the person, creating them if they do not exist."""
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
        """Store a recording, and return it. Retries share an idempotency key, so it is stored only once."""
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
        """Wait until the enrolment is `ready` or `incomplete`, and return it."""
        return self._poll(_path(cohort, "people", person, "enrolment"), timeout_s)

    def set_kinds(self, cohort: str, person: str, kinds: Mapping[str, str | None]) -> Json:
        """Say which activities are `repeated`, `held` or `continuous`, and wait for the personal model.

        With `None`, an activity's kind is found from its recordings again.
        """
        self.request("PATCH", _path(cohort, "people", person, "enrolment"), {"kinds": dict(kinds)})
        return self.wait_for_enrolment(cohort, person)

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
        """Prescribe an exercise, and return the prescription.

        `dose` holds `sets`, `repetitions` or `seconds`, and perhaps `days_per_week`, `starts_on` and `ends_on`.
        """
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


def _path(*parts: str) -> str:
    # Dots are escaped too, or an id of ".." would be read as a step up the path.
    return "/v1/cohorts/" + "/".join(quote(part, safe="").replace(".", "%2E") for part in parts)
