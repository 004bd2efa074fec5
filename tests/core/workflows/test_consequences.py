"""Whatever is changed, in whatever order, all that is derived from it is as if it were worked out from scratch."""

from contextlib import suppress
from datetime import timedelta
from functools import cache
from itertools import count

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from sqlalchemy import select

from kinetune_core.access.caller import OPERATOR
from kinetune_core.adherence import prescriptions, standing
from kinetune_core.adherence.schemas import RecentWeeks
from kinetune_core.adherence.table import Prescription, StoredStanding
from kinetune_core.db.database import Transaction
from kinetune_core.errors import Conflict, Invalid, TooLarge
from kinetune_core.jobs.table import Job
from kinetune_core.models import support_sets
from kinetune_core.models.table import ModelVersion
from kinetune_core.people import service as people
from kinetune_core.recordings.schemas import RecordingUpdate, StoredSummary
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import summaries
from kinetune_core.sessions.table import Analysis, Correction
from kinetune_core.workflows import people as people_workflows
from kinetune_core.workflows import recordings, review, rollout
from tests.support.in_process import LocalCohort, days_ago
from tests.support.sessions import GYM, shown, workout

activities = st.sampled_from(sorted(GYM))
#: Few enough that sessions often overlap, and some of them cross midnight.
moments = st.builds(
    lambda days, hour, seconds: days_ago(days, hour) + timedelta(minutes=59, seconds=seconds),
    st.sampled_from([1, 2, 9]),
    st.sampled_from([11, 23]),
    st.sampled_from([0, 15, 50]),
)
picks = st.integers(0, 100)
serial = count()
samples_of = cache(lambda activity: workout((activity, 8)))


class Patient(RuleBasedStateMachine):
    def __init__(self, database):
        super().__init__()
        self.cohort = LocalCohort(database, f"c{next(serial)}")
        self.ref = self.cohort.admit("ann", ["squat"])
        with database.write() as db:
            self.key = people.get(db, self.ref).key
            first = db.scalar(select(ModelVersion).filter_by(cohort_key=self.cohort.key))
            untrained = self.cohort.backend.caches.models.version(first.key)
            db.add(ModelVersion.holding(untrained, cohort_key=self.cohort.key, version=1, people=0))

    def pick(self, query, index):
        rows = self.cohort.rows(query)
        return rows[index % len(rows)] if rows else None

    def recording(self, index, **which):
        return self.pick(select(Recording.id).filter_by(person_key=self.key, **which).order_by(Recording.key), index)

    @initialize(started_at=moments)
    def begin_with_a_history(self, started_at):
        self.cohort.prescribe(self.ref, "squat", repetitions=8, starts_on=days_ago(12).date())
        self.cohort.upload(self.ref, samples_of("squat"), started_at=started_at, session="joined")
        self.cohort.run_jobs()

    @rule(activity=activities, started_at=st.none() | moments)
    def upload(self, activity, started_at):
        self.cohort.upload(self.ref, samples_of(activity), started_at=started_at)

    @rule(activity=activities, started_at=moments)
    def upload_a_chunk(self, activity, started_at):
        # A chunk is refused if the session has other samples then, or would last over a week.
        with suppress(Conflict, TooLarge):
            self.cohort.upload(self.ref, samples_of(activity), started_at=started_at, session="joined")

    @rule(activity=activities, is_still=st.booleans())
    def enrol(self, activity, is_still):
        self.cohort.upload(self.ref, np.tile([0, 0, 1], (600, 1)) if is_still else shown(activity), "support", activity)

    @rule(index=picks, started_at=moments)
    def date(self, index, started_at):
        if session := self.recording(index, purpose="session"):
            update = RecordingUpdate(started_at=started_at)
            self.cohort.do(recordings.update_recording, OPERATOR, self.ref, session, update)

    @rule(index=picks, activity=activities)
    def relabel(self, index, activity):
        if recording := self.recording(index):
            update = RecordingUpdate(activity=activity)
            self.cohort.do(recordings.update_recording, OPERATOR, self.ref, recording, update)

    @rule(index=picks, activity=st.none() | activities, start_s=st.sampled_from([0, 14]))
    def correct(self, index, activity, start_s):
        if session := self.recording(index, purpose="session"):
            self.cohort.correct(self.ref, session, start_s, start_s + 12, activity, 9)

    @rule(index=picks)
    def undo(self, index):
        own = select(Correction).join(Recording).where(Recording.person_key == self.key).order_by(Correction.key)
        if correction := self.pick(own, index):
            [session] = self.cohort.rows(select(Recording.id).filter_by(key=correction.recording_key))
            self.cohort.do(review.undo_correction, OPERATOR, self.ref, session, correction.id)

    @rule(index=picks)
    def delete(self, index):
        if recording := self.recording(index):
            self.cohort.do(recordings.delete_recording, OPERATOR, self.ref, recording)

    @rule(activity=activities, repetitions=st.sampled_from([8, 16]), days=st.sampled_from([0, 3, 12]))
    def prescribe(self, activity, repetitions, days):
        # It is refused if the exercise is not on the person's list.
        with suppress(Invalid):
            self.cohort.prescribe(self.ref, activity, repetitions=repetitions, starts_on=days_ago(days).date())

    @rule(index=picks)
    def end_a_prescription(self, index):
        own = select(Prescription.id).filter_by(person_key=self.key).order_by(Prescription.key)
        if prescription := self.pick(own, index):
            self.cohort.do(people_workflows.end_prescription, self.ref, prescription)

    @rule(chosen=st.none() | st.lists(activities, min_size=1, unique=True))
    def change_activities(self, chosen):
        self.cohort.update(self.ref, activities=chosen)

    @rule(zone=st.sampled_from(["UTC", "Pacific/Auckland", "America/Los_Angeles"]))
    def change_time_zone(self, zone):
        self.cohort.update(self.ref, time_zone=zone)

    @rule(version=st.sampled_from([0, 1]))
    def promote(self, version):
        self.cohort.do(rollout.set_live, self.cohort.id, version)

    @rule()
    def run_jobs(self):
        self.cohort.run_jobs()
        assert self.cohort.rows(select(Job.error).filter_by(state="failed")) == []
        with self.cohort.database.read() as db:
            person = people.get(db, self.ref)
            enrolment = support_sets.enrolment(db, person)
            assert enrolment.state in ("ready", "incomplete")
            prescribed = {each.activity for each in prescriptions.between(db, person, person.today, person.today)}
            is_enrolled = enrolment.state == "ready" and prescribed <= {each.activity for each in enrolment.activities}
            assert self.cohort.standings()["ann"].enrolled == is_enrolled
            if support_sets.exists(db, person):
                for session in self.sessions(db):
                    analysis = db.get(Analysis, session.key)
                    assert (analysis.first_s, analysis.envelope.end_s) == (session.first_s, session.duration_s)
                    assert analysis.support_revision == person.support_revision

    def sessions(self, db):
        return db.scalars(select(Recording).filter_by(person_key=self.key, purpose="session")).all()

    @invariant()
    def summaries_are_as_if_made_anew(self):
        with Transaction(self.cohort.database.engine) as db:
            for session in self.sessions(db):
                stored = session.summary
                summaries.refresh(db, session)
                assert session.summary == (stored or StoredSummary(sets=[], unknown_s=0, unknown=[]))
            stored = db.scalar(select(StoredStanding.recent).filter_by(person_key=self.key)) or RecentWeeks()
            standing.refresh(db, people.get(db, self.ref))
            assert db.scalar(select(StoredStanding.recent).filter_by(person_key=self.key)) == stored

    def teardown(self):
        self.run_jobs()


def test_every_summary_equals_one_computed_from_scratch(database):
    budget = settings(max_examples=12, stateful_step_count=25, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Patient(database), settings=budget)
