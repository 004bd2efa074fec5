"""Loading a data set into a cohort and training it, through the client."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from kinetune.client import Client
from kinetune.connection import Json, KinetuneError
from kinetune.progress import progress_bars

if TYPE_CHECKING:
    from kinetune_ml import Recording
    from kinetune_ml.datasets.dataset import Dataset


def ensure_cohort(client: Client, cohort: str, dataset: "Dataset", **fields: Any) -> "Dataset":
    """Create the cohort or, if it exists, check its sensor and add the data set's activities to it.

    Return the data set in the cohort's layout, without the recordings that are too short for that.
    """
    from kinetune_core.fields import ID_PATTERN

    if unfit := sorted({each.person for each in dataset.recordings if not re.fullmatch(ID_PATTERN, each.person)}):
        message = f"{unfit[0]!r} cannot be a person's id. Use up to 64 letters, digits, '.', '_' and '-'."
        raise KinetuneError("invalid_request", message)
    layout = dataset.layout.model_dump(mode="json")
    activities = list(dict.fromkeys(recording.activity for recording in dataset.recordings))
    try:
        client.create_cohort(cohort, sorted(activities), **layout, **fields)
    except KinetuneError as error:
        if error.code != "already_exists":
            raise
        found = client.cohort(cohort)
        # The rates may differ, since the service resamples.
        is_same_sensor = {**found["sensor"], "rate_hz": 0} == {**layout["sensor"], "rate_hz": 0}
        if not is_same_sensor:
            message = f"Cohort {cohort!r} has the sensor {found['sensor']}, and the data {layout['sensor']}."
            raise KinetuneError("wrong_sensor", message) from None
        client.set_activities(cohort, list(dict.fromkeys([*found["activities"], *activities])))
        return dataset.with_layout(**{name: found[name] for name in layout}).long_enough()
    return dataset


def upload(client: Client, cohort: str, recordings: Iterable["Recording"], purpose: str) -> None:
    """Upload recordings, making their people. What is there already is not stored again."""
    known = {person["id"] for person in client.items(f"/v1/cohorts/{cohort}/people")}
    with progress_bars() as bars:
        for recording in bars.track(list(recordings), description=f"Uploading {purpose} recordings"):
            if recording.person not in known:
                client.create_person(cohort, recording.person)
                known.add(recording.person)
            signal = recording.signal
            times: Json = (
                {"rate_hz": signal.rate_hz} if signal.timestamps is None else {"timestamps": signal.timestamps}
            )
            label = f"{purpose} {recording.activity}".encode()
            key = sha256(label + signal.samples.tobytes() + signal.times_s.tobytes())
            client.upload(
                cohort,
                recording.person,
                signal.samples,
                purpose=purpose,
                activity=recording.activity,
                idempotency_key=key.hexdigest(),
                **times,
            )


def train(client: Client, cohort: str, **request: Any) -> Json:
    job = client.start_training(cohort, **request)
    with progress_bars() as bars:
        bar = bars.add_task("Waiting for a worker", total=1)

        def show(job: Json) -> None:
            if job["state"] == "running":
                bars.update(bar, description="Training", completed=job["progress"])

        result = client.wait_for_job(job["id"], on_progress=show)["result"]
        bars.update(bar, description="Training", completed=1)
    return result


def describe_training(result: Json) -> str:
    state = "live" if result["promoted"] else "not live"
    lines = [f"Version {result['version']} ({result['method']}) is {state}. {result['reason']}"]
    if scores := result["scores"]:
        lines.append(f"Accuracy on unseen people ({scores['people']}, {scores['basis']}): {scores['accuracy']:.1%}.")
    return "\n".join(lines)
