"""Cohorts and patients on a running service."""

import secrets
from dataclasses import dataclass

import numpy as np

from kinetune import Client
from tests.support.people import ACTIVITIES, movement
from tests.support.servers import eventually
from tests.support.sessions import GYM, shown

EXERCISES = ACTIVITIES[:3]
SENSOR = {"kind": "motion", "channels": ["ax", "ay", "az"], "rate_hz": 50}
QUICK = {"method": "maml", "options": {"hidden": 32, "epochs": 10, "tasks_per_epoch": 4}}


def signal(activity="squat", seconds=5, person=99, take=0):
    return {"samples": movement(activity, person, seconds, take=take).tolist(), "rate_hz": 50, "units": "g"}


def stalling(samples, stall_s, every_s):
    """The samples that are left, and their times, when the end of every period is lost."""
    times_s = np.arange(len(samples)) / 50
    kept = times_s % every_s < every_s - stall_s
    return samples[kept], times_s[kept]


@dataclass
class Clinic:
    client: Client
    id: str

    @classmethod
    def new(cls, client, population=0):
        clinic = cls(client, f"c{secrets.token_hex(4)}")
        client.create_cohort(clinic.id, ACTIVITIES[:4], SENSOR)
        for number in range(population):
            clinic.record(clinic.admit(), "training", person_number=number)
        return clinic

    def path(self, person=None):
        return f"/v1/cohorts/{self.id}" + (f"/people/{person}" if person else "")

    def admit(self, **fields):
        return self.client.create_person(self.id, f"p{secrets.token_hex(4)}", **fields)["id"]

    def record(self, person, purpose, activities=EXERCISES, person_number=99):
        return [
            self.client.upload(self.id, person, purpose=purpose, activity=each, **signal(each, 20, person_number))
            for each in activities
        ]

    def enrolled(self, activities=EXERCISES, **fields):
        person = self.admit(**fields)
        self.record(person, "support", activities)
        assert self.client.wait_for_enrolment(self.id, person)["state"] == "ready"
        return person

    def athlete(self, **fields):
        """A person enrolled with exercises whose repetitions are known."""
        person = self.admit(**fields)
        self.client.enrol(self.id, person, {each: shown(each) for each in fields.get("activities", GYM)}, rate_hz=50)
        return person

    def work_out(self, person, samples, **described):
        """The path of a session, once it is analysed."""
        session = self.client.upload(self.id, person, samples, rate_hz=50, **described)["id"]
        self.client.wait_for_analysis(self.id, person, session)
        return f"{self.path(person)}/recordings/{session}"

    def work_out_doubtfully(self, person, samples, **described):
        """As `work_out`, with so much lost to stalls that each set is unsure."""
        samples, times_s = stalling(samples, stall_s=0.9, every_s=2)
        return self.work_out(person, samples, timestamps=times_s, **described)

    def fail_to_analyse(self, person, started_at):
        """The id of a session that lacks gravity, which shows only once its short chunks are put together."""
        samples = movement("squat", seconds=30)
        samples -= samples.mean(axis=0)
        for first in range(0, len(samples), 40):
            rows = np.arange(first, min(first + 40, len(samples)))
            described = {"timestamps": rows / 50, "started_at": started_at, "session": "weightless", "units": "g"}
            session = self.client.upload(self.id, person, samples[rows], **described)["id"]
        path = f"{self.path(person)}/recordings/{session}/analysis"
        eventually(lambda: self.client.request("GET", path)["state"] == "failed")
        return session

    def train(self, **request):
        job = self.client.start_training(self.id, **QUICK | request)
        return self.client.wait_for_job(job["id"], timeout_s=120)["result"]

    def predict(self, person, activity="squat", **options):
        return self.client.predict(self.id, person, **signal(activity, 9, take=1), **options)

    def labels(self, person, activity="squat", **options):
        return {window["activity"] for window in self.predict(person, activity, **options)["windows"]}
