"""A production deployment with a trained cohort, and ways to fill it faster than uploads would."""

import os
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import httpx
from sqlalchemy import func, inspect, select, text

from kinetune import Client
from kinetune_core.db.database import Database
from kinetune_core.jobs.table import Job
from tests.support import deployments
from tests.support.drill import settings_of
from tests.support.people import ACTIVITIES, movement
from tests.support.servers import eventually, postgres_server

COHORT, RATE_HZ = "bench", 100
DEFAULTS = {"KINETUNE_LEASE_S": "30", "KINETUNE_MAX_SIGNAL_MB": "512", "KINETUNE_DEVICE_RATE": "50"}


def support_of(number):
    return {activity: movement(activity, number, 13, RATE_HZ) for activity in ACTIVITIES}


def path_of(person):
    return f"/v1/cohorts/{COHORT}/people/{person}"


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


@dataclass
class Stage:
    deployment: deployments.Deployment
    client: Client
    http: httpx.Client
    database: Database

    def get_ms(self, path):
        return 1000 * median(seconds(lambda: self.http.get(path).raise_for_status()) for _ in range(15))

    def enrol(self, person, number=99):
        self.client.create_person(COHORT, person)
        self.client.enrol(COHORT, person, support_of(number), rate_hz=RATE_HZ)
        return person

    def unfinished_jobs(self):
        with self.database.read() as db:
            return db.scalar(select(func.count()).where(Job.finished_at.is_(None)))

    def settle(self):
        eventually(lambda: time.sleep(0.2) or not self.unfinished_jobs(), 900)

    def clone(self, person, prefix, count, *, with_recordings=False):
        """Copies of a person and their personal models, as rows."""
        with self.database.write() as db:
            source = f"(SELECT key FROM people WHERE id = '{person}')"
            fresh = "md5(random()::text)"
            copy_rows(
                db,
                "people",
                f"generate_series(0, {count - 1}) n WHERE t.key = {source}",
                id=f"'{prefix}' || n",
                uid=fresh,
            )
            clones = f"people c WHERE c.id LIKE '{prefix}%' AND t.person_key = {source}"
            copy_rows(db, "personal_models", clones, person_key="c.key")
            if inspect(db.connection()).has_table("standings"):  # Release 0.1.0 keeps them with the people.
                copy_rows(db, "standings", clones, person_key="c.key")
            if with_recordings:
                copy_rows(db, "prescriptions", clones, person_key="c.key", id=fresh)
                copy_rows(db, "recordings", clones, person_key="c.key", id="md5(c.key || ' ' || t.key)")
                twins = (
                    f"recordings o, people c, recordings r WHERE o.key = t.recording_key AND o.person_key = {source}"
                )
                twins += f" AND c.id LIKE '{prefix}%' AND r.id = md5(c.key || ' ' || o.key)"
                copy_rows(db, "chunks", twins + " AND o.purpose = 'support'", recording_key="r.key")
                copy_rows(db, "analyses", twins, recording_key="r.key")
            db.execute(text("ANALYZE"))
        return [f"{prefix}{number}" for number in range(count)]


def copy_rows(db, table, joined_with, **changes):
    """Insert copies of a table's rows, which the SQL calls `t`. The columns are the database's, of any release."""
    names = [column["name"] for column in inspect(db.connection()).get_columns(table) if column["name"] != "key"]
    values = ", ".join(changes.get(name, f't."{name}"') for name in names)
    quoted = ", ".join(f'"{name}"' for name in names)
    db.execute(text(f"INSERT INTO {table} ({quoted}) SELECT {values} FROM {table} t, {joined_with}"))


def running(checkout):
    """The settings that make a deployment run another checkout's code."""
    return {"PYTHONPATH": os.pathsep.join(f"{checkout}/{each}" for each in ("ml", "core", "api", "worker", "cli"))}


@contextmanager
def staged(**settings):
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres_server() as postgres,
        deployments.production(Path(folder), postgres, **DEFAULTS | settings) as deployment,
        Client(deployment.url, deployment.token) as client,
        httpx.Client(
            base_url=deployment.url, headers={"Authorization": f"Bearer {deployment.token}"}, timeout=300
        ) as http,
    ):
        client.create_cohort(COHORT, ACTIVITIES, {"kind": "motion", "rate_hz": RATE_HZ})
        for number in range(3):
            client.create_person(COHORT, f"volunteer{number}")
            for activity, samples in support_of(number).items():
                client.upload(
                    COHORT, f"volunteer{number}", samples, purpose="training", activity=activity, rate_hz=RATE_HZ
                )
        client.wait_for_job(client.start_training(COHORT)["id"])
        yield Stage(deployment, client, http, Database(settings_of(deployment)))
