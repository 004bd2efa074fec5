"""The fault drill: a mixed load, faults at random, and then a count of what was kept."""

import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, cycle
from threading import Event

import numpy as np
import psutil
from sqlalchemy import exc, func, make_url, select

from kinetune import Client, KinetuneError
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.database import Database
from kinetune_core.jobs.results import Skipped
from kinetune_core.jobs.table import Job
from kinetune_core.recordings.table import Recording
from kinetune_core.settings import Settings
from kinetune_core.workflows.training_data import TrainingData, usable
from tests.support import deployments
from tests.support.clinic import EXERCISES, Clinic
from tests.support.people import movement
from tests.support.receiver import receiving
from tests.support.servers import eventually, free_port, postgres_server

PATIENCE_S = 180


def settings_of(deployment):
    """For reading a deployment's database from this process."""
    if url := deployment.env.get("KINETUNE_DATABASE_URL"):
        url = make_url(url).set(password=deployment.env["PGPASSWORD"]).render_as_string(hide_password=False)
    return Settings(data_dir=deployment.folder / ".kinetune", database_url=url)


def shuffle_training_labels(deployment, cohort_id):
    """For a deliberately bad candidate. The people reserved for judging it keep their true labels."""
    database = Database(settings_of(deployment))
    with database.read() as db:
        cohort = cohorts.get(db, cohort_id)
    reserved = [int(person) for person in TrainingData(database, cohort).reserved()]
    with database.write() as db:
        recordings = db.scalars(usable(cohort.key).where(Recording.person_key.not_in(reserved))).all()
        labels = random.Random(0).sample([each.activity for each in recordings], len(recordings))
        for recording, label in zip(recordings, labels, strict=True):
            recording.activity = label


class Drill:
    """`faults` maps each name to what causes it. Whatever dies is started again, as a supervisor would."""

    def __init__(self, deployment, urls, processes):
        self.deployment, self.urls, self.processes = deployment, urls, processes
        self.database, self.faults = Database(settings_of(deployment)), {}
        self.acknowledged, self.stopping = {}, Event()

    def run(self, faults, seed=0):
        with receiving() as receiver:
            receiver.answers = cycle([204] * 20 + [500] + [204] * 20 + ["hang"])
            return self._run(faults, seed, receiver)

    def _run(self, faults, seed, receiver):
        rng, injected = random.Random(seed), Counter()
        clients = [Client(url, self.deployment.token, retry_s=PATIENCE_S) for url in self.urls]
        clinic = Clinic.new(clients[0], population=3)
        clinic.client.request("POST", f"{clinic.path()}/webhooks", {"url": receiver.url})
        with ThreadPoolExecutor() as pool:
            loads = [pool.submit(self._patients, Clinic(client, clinic.id), n) for n, client in enumerate(clients * 2)]
            loads.append(pool.submit(self._trainings, clinic))
            try:
                for _, name in zip(range(faults), cycle(rng.sample(sorted(self.faults), len(self.faults)))):
                    self._await_progress(loads)
                    time.sleep(rng.uniform(0, 0.5))
                    self.faults[name](rng)
                    injected[name] += 1
                self._await_progress(loads)
            finally:
                self.stopping.set()
            eventually(lambda: self._revive() and all(each.done() for each in loads), PATIENCE_S)
            for each in loads:
                each.result()
        return {"faults": dict(injected), **self._check(clinic), **self._check_events(clinic, receiver)}

    def jobs(self, *conditions):
        with suppress(exc.OperationalError), self.database.read() as db:
            return db.scalar(select(func.count()).select_from(Job).where(*conditions))

    def await_running_job(self):
        eventually(lambda: self._revive() and self.jobs(Job.state == "running"), PATIENCE_S)

    def _revive(self):
        for process in self.processes:
            process.is_alive or process.start()
        return True

    def _await_progress(self, loads):
        """Each fault strikes a service that has come back from the last."""
        before = len(self.acknowledged)
        eventually(
            lambda: self._revive() and (len(self.acknowledged) > before + 5 or any(each.done() for each in loads)),
            PATIENCE_S,
        )

    def _patients(self, clinic, number):
        client = clinic.client
        for serial in count():
            person = f"drill-{number}-{serial}"
            eventually(lambda person=person: _tried(client.ensure_person, clinic.id, person), PATIENCE_S)
            for take, activity in enumerate(EXERCISES * 2):
                if take >= len(EXERCISES) and self.stopping.is_set():
                    return
                samples = movement(activity, serial, 13, take=take)
                if take < len(EXERCISES):
                    stored = client.upload(clinic.id, person, samples, purpose="support", activity=activity, rate_hz=50)
                else:
                    for rows in (slice(300, None), slice(300)):
                        times = np.arange(len(samples))[rows] / 50
                        stored = client.upload(clinic.id, person, samples[rows], timestamps=times, session=activity)
                self.acknowledged[person, stored["id"]] = samples
                time.sleep(0.3)
            if serial % 3 == 0:
                assert client.predict(clinic.id, person, samples, rate_hz=50)["windows"]

    def _trainings(self, clinic):
        while not self.stopping.wait(0.5):
            if self.jobs(Job.kind == "train", Job.finished_at.is_(None)) == 0:
                _tried(clinic.client.start_training, clinic.id, promote="always", options={"copies": 1})
                self.stopping.wait(20)

    def _check(self, clinic):
        client, people = clinic.client, sorted({person for person, _ in self.acknowledged})
        eventually(lambda: self._revive() and self.jobs(Job.finished_at.is_(None)) == 0, 2 * PATIENCE_S)
        stored = [(person, each) for person in people for each in client.recordings(clinic.id, person)]
        assert sorted((person, each["id"]) for person, each in stored) == sorted(self.acknowledged)
        for person, each in stored:
            path = f"{clinic.path(person)}/recordings/{each['id']}"
            samples = client.request("GET", f"{path}/samples")["samples"]
            np.testing.assert_array_equal(np.float32(samples), self.acknowledged[person, each["id"]])
            if each["purpose"] == "session":
                assert len(client.request("GET", f"{path}/analysis")["windows"]) == each["windows"]
        assert {client.wait_for_enrolment(clinic.id, person, 0)["state"] for person in people} == {"ready"}
        with self.database.read() as db:
            failures = [f"{job.kind}: {job.error}" for job in db.scalars(select(Job).filter_by(state="failed"))]
        return {
            "people ready": len(people),
            "recordings intact": len(stored),
            "jobs ended": self.jobs(),
            "jobs run again": self.jobs(Job.attempt > 1),
            "jobs failed": failures,
        }

    def _check_events(self, clinic, receiver):
        """The feed has an event for each analysis that committed, and the receiver has taken the whole feed."""
        events = list(clinic.client.items(f"{clinic.path()}/events"))
        with self.database.read() as db:
            own = select(Job.result).filter_by(cohort_key=cohorts.get(db, clinic.id).key)
            results = db.scalars(own.filter_by(kind="analyse", state="succeeded")).all()
        types = Counter(each["type"] for each in events)
        assert types["session.analysed"] == sum(not isinstance(each, Skipped) for each in results)
        ready = {each["person"] for each in events if each["type"] == "enrolment.ready"}
        assert ready == {person for person, _ in self.acknowledged}
        ids = [each["id"] for each in events]
        eventually(lambda: self._revive() and receiver.taken() == ids, PATIENCE_S)
        return {"events delivered": len(ids), "posts": len(receiver.posts)}


def _tried(action, *arguments, **options):
    with suppress(KinetuneError):
        return action(*arguments, **options)


@contextmanager
def production_drill(folder):
    """Two API processes and two workers, on PostgreSQL and Redis of their own."""
    with postgres_server() as postgres, deployments.production(folder, postgres) as deployment, ExitStack() as stack:
        port, own = free_port(), deployment.processes
        deployment.start(stack, "second api", ["kinetune", "serve", "--port", str(port)])
        drill = Drill(deployment, [deployment.url, f"http://127.0.0.1:{port}"], [*own.values(), postgres.process])

        def kill_workers(rng):
            drill.await_running_job()
            is_training = drill.jobs(Job.kind == "train", Job.state == "running", Job.attempt < 3)
            own["worker-train" if is_training else "worker-personalise"].stop(signal.SIGKILL)

        def outage(process, with_signal):
            return lambda rng: (process.stop(with_signal), time.sleep(rng.uniform(0, 2)))

        drill.faults = {
            "worker killed in mid-job": kill_workers,
            "API process killed": lambda rng: own[rng.choice(["api", "second api"])].stop(signal.SIGKILL),
            "Redis wiped and restarted": outage(own["redis"], signal.SIGKILL),
            # SIGQUIT is PostgreSQL's crash: nothing is flushed, and it recovers from its log.
            "PostgreSQL restarted": outage(postgres.process, signal.SIGQUIT),
        }
        yield drill


@contextmanager
def embedded_drill(folder):
    with deployments.embedded(folder) as deployment:
        serve = deployment.processes["api"]
        drill = Drill(deployment, [deployment.url], [serve])

        def kill_workers(rng):
            drill.await_running_job()
            for child in psutil.Process(serve.pid).children():
                child.kill()

        drill.faults = {"workers killed in mid-job": kill_workers, "serve killed": lambda _: serve.stop(signal.SIGKILL)}
        yield drill
