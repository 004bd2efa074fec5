"""Write this folder's databases, and the replies that go with them, using the code of release 0.1.0.

The signals are made up. Run it from a checkout of that release (commit dabb0f4):

    cd RELEASE
    PYTHONPATH=$PWD:$PWD/ml:$PWD/core:$PWD/api:$PWD/worker:$PWD/cli python PATH/TO/write.py
"""

import json
import lzma
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np

from kinetune import Client
from tests.support import deployments
from tests.support.clinic import SENSOR
from tests.support.servers import postgres_server, program
from tests.support.sessions import GYM, made_up_set, shown, workout

HERE = Path(__file__).parent
COHORT = "/v1/cohorts/knee"
PATIENT = f"{COHORT}/people/patient"
EXERCISES = ("squat", "row")


def upload(client, person, samples, **described):
    """Samples are rounded, so that the files compress well."""
    return client.upload("knee", person, np.round(samples, 2), rate_hz=50, **described)["id"]


def fill(client):
    """Make a cohort with two model versions and a patient with a past. Return the paths of their sessions."""
    client.create_cohort("knee", list(GYM), SENSOR)
    client.create_person("knee", "volunteer")
    client.create_person("knee", "patient", activities=EXERCISES, time_zone="Europe/London")
    for activity in EXERCISES:
        given = made_up_set(GYM[activity], 6, 2, np.random.default_rng(1))
        upload(client, "volunteer", given, purpose="training", activity=activity)
        upload(client, "patient", shown(activity), purpose="support", activity=activity)
        client.prescribe("knee", "patient", activity, sets=1, repetitions=8, starts_on="2025-03-03")
    client.wait_for_enrolment("knee", "patient")

    corrected = upload(client, "patient", workout(("squat", 8), ("row", 6)), started_at="2025-03-03T10:00:00Z")
    last = client.wait_for_analysis("knee", "patient", corrected)["bouts"][-1]
    for correction in (
        {"start_s": last["start_s"], "end_s": last["end_s"], "activity": "row", "repetitions": 8},
        {"start_s": 0, "end_s": 4, "activity": "squat", "repetitions": None},
    ):
        client.request("POST", f"{PATIENT}/recordings/{corrected}/corrections", correction)

    client.wait_for_job(client.start_training("knee", method="dtw")["id"])
    client.wait_for_enrolment("knee", "patient")
    partial = upload(client, "patient", workout(("squat", 5), seed=1), started_at="2025-03-04T10:00:00Z")
    client.wait_for_analysis("knee", "patient", partial)

    # A stall every 4 s leaves no window, so this release kept the session and never analysed it.
    samples = workout(("row", 8), seed=2)
    times_s = np.arange(len(samples)) / 50
    kept = times_s % 4 < 3.7
    described = {"timestamps": times_s[kept], "session": "stalled", "started_at": "2025-03-05T10:00:00Z"}
    stalled = upload(client, "patient", samples[kept], **described)

    client.create_person("knee", "still")
    upload(client, "still", np.tile([0.0, 0.0, 1.0], (700, 1)), purpose="support", activity="squat")
    client.wait_for_enrolment("knee", "still")
    return [f"{PATIENT}/recordings/{session}" for session in (corrected, partial, stalled)]


def record_replies(deployment):
    http = httpx.Client(base_url=deployment.url, headers={"Authorization": f"Bearer {deployment.token}"})
    with Client(deployment.url, deployment.token) as client, http:
        sessions = fill(client)
        paths = [
            COHORT,
            f"{COHORT}/people",
            f"{COHORT}/models",
            f"{PATIENT}/prescriptions",
            f"{PATIENT}/recordings",
            *(f"{session}/{part}" for session in sessions for part in ("analysis", "corrections")),
        ]
        week = f"{PATIENT}/adherence?start=2025-03-03&end=2025-03-09"
        adherence = http.get(week).raise_for_status().json()
        del adherence["today"]
        window = {"samples": shown("row")[100:350].round(2).tolist(), "rate_hz": 50}
        predictions = [f"{PATIENT}/predictions?model={model}" for model in ("live", 0)]
        # The model for a rollback is built last, and this waits for it.
        client.predict("knee", "still", model=0, **window)
        return {
            "read": {path: http.get(path).raise_for_status().json() for path in paths} | {week: adherence},
            "window": window,
            "predicted": {path: http.post(path, json=window).raise_for_status().json() for path in predictions},
        }


def save(name, database, replies):
    (HERE / f"{name}.xz").write_bytes(lzma.compress(database))
    (HERE / f"{Path(name).stem}-replies.json").write_text(json.dumps(replies) + "\n")


def write_sqlite(folder):
    with deployments.embedded(folder) as deployment:
        replies = record_replies(deployment)
    with closing(sqlite3.connect(folder / ".kinetune" / "kinetune.db")) as connection:
        connection.execute("VACUUM INTO ?", [str(folder / "whole.db")])
    save("sqlite.db", (folder / "whole.db").read_bytes(), replies)


def write_postgres(folder):
    with postgres_server() as server, deployments.production(folder, server) as deployment:
        replies = record_replies(deployment)
        command = [program("pg_dump"), "--no-owner", deployment.env["KINETUNE_DATABASE_URL"]]
        save("postgres.sql", subprocess.check_output(command, env=deployment.env), replies)


if __name__ == "__main__":
    for write in (write_sqlite, write_postgres):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder))
