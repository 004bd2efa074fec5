"""A cohort on a real database, driven through core's workflows, with its jobs run in this process when asked."""

from datetime import UTC, datetime, time, timedelta

from sqlalchemy import select, update

from kinetune_core.access.caller import OPERATOR
from kinetune_core.adherence import patient_list, report
from kinetune_core.adherence.schemas import AdherenceRequest, PrescriptionCreate, StandingsRequest
from kinetune_core.cohorts import service as cohort_service
from kinetune_core.cohorts.schemas import CohortCreate
from kinetune_core.jobs import leases
from kinetune_core.jobs.arguments import QUEUES
from kinetune_core.jobs.table import Job
from kinetune_core.models.version_schemas import TrainingRequest
from kinetune_core.people import service as people_service
from kinetune_core.people.schemas import PersonCreate, PersonRef, PersonUpdate
from kinetune_core.recordings import service as recording_service
from kinetune_core.recordings.schemas import Upload
from kinetune_core.sessions import analyses
from kinetune_core.sessions.schemas import CorrectionCreate
from kinetune_core.workflows import cohorts, ingest, people, review, rollout
from kinetune_core.workflows.backend import Backend
from kinetune_ml import MotionSensor, Signal
from kinetune_ml.reading import Hints, Reading
from kinetune_worker.runner import Runner, prepare
from tests.support.clinic import SENSOR
from tests.support.sessions import GYM, shown


def days_ago(days, hour=12):
    return datetime.combine(datetime.now(UTC).date() - timedelta(days=days), time(hour), UTC)


def upload_of(samples, purpose="session", activity=None, started_at=None, timestamps=None, **more):
    signal = Signal.of(samples, rate_hz=50) if timestamps is None else Signal.of(samples, timestamps=timestamps)
    reading = Reading(signal, MotionSensor(**SENSOR), Hints(started_at=started_at))
    return Upload(reading, purpose, activity, **more)


class LocalCohort:
    def __init__(self, database, cohort_id="c", **fields):
        self.database, self.backend, self.id = database, Backend(database), cohort_id
        self.key = self.do(
            cohorts.create_cohort, CohortCreate(id=cohort_id, activities=list(GYM), sensor=SENSOR, **fields)
        ).key

    def do(self, workflow, *arguments):
        with self.backend.unit_of_work() as work:
            return workflow(work, *arguments)

    def rows(self, query):
        with self.database.read() as db:
            return db.scalars(query).all()

    def execute(self, statement):
        with self.database.write() as db:
            db.execute(statement)

    def row(self):
        with self.database.read() as db:
            return cohort_service.get(db, self.id)

    def admit(self, name, enrolled_on=(), **fields):
        self.do(people.create_person, self.id, PersonCreate(id=name, **fields))
        ref = PersonRef(self.id, name)
        for activity in enrolled_on:
            self.upload(ref, shown(activity), "support", activity)
        return ref

    def update(self, ref, **fields):
        self.do(people.update_person, ref, PersonUpdate(**fields))

    def upload(self, ref, *arguments, **options):
        """Return the recording's id."""
        return self.do(ingest.store_uploads, [(ref, upload_of(*arguments, **options))])[0].id

    def prescribe(self, ref, activity, **dose):
        return self.do(people.prescribe, ref, PrescriptionCreate(activity=activity, **{"sets": 1} | dose))

    def correct(self, ref, session, start_s, end_s, activity, repetitions=5):
        request = CorrectionCreate(start_s=start_s, end_s=end_s, activity=activity, repetitions=repetitions)
        return self.do(review.correct, OPERATOR, ref, session, request).id

    def ask_for_training(self, **request):
        cohort = self.row()
        with self.database.read() as db:
            arguments = rollout.check_training(db, cohort, TrainingRequest(**request))
        return self.do(rollout.start_training, cohort, arguments).id

    def begin(self, job_id):
        """Run a job up to its commit, and return a function that commits it and gives its result."""
        with self.database.write() as db:
            attempt = leases.claim(db, job_id, 60)
        commit = prepare(self.backend, attempt)

        def finish(work):
            leases.succeed(work.db, attempt, result := commit(work))
            return result

        return lambda: self.do(finish)

    def queued(self, kind):
        return self.rows(select(Job.id).filter_by(kind=kind, state="queued").order_by(Job.key))

    def run_jobs(self):
        """Run every job, those that are not yet due too."""
        while self.rows(select(Job.key).filter_by(state="queued")):
            self.execute(update(Job).filter_by(state="queued").values(due_at=None))
            Runner(self.backend, QUEUES, lease_s=60).run()

    def analysis(self, ref, session):
        with self.database.read() as db:
            person = people_service.get(db, ref)
            return analyses.view(db, person, recording_service.get(db, OPERATOR, person, session), with_windows=False)

    def sets(self, ref, session):
        return [(bout.activity, bout.repetitions) for bout in self.analysis(ref, session).bouts]

    def adherence(self, ref, **period):
        with self.database.read() as db:
            return report.report(db, people_service.get(db, ref), AdherenceRequest(**period))

    def day(self, ref, moment):
        return self.adherence(ref, start=moment.date(), end=moment.date()).days[0]

    def standings(self):
        with self.database.read() as db:
            listed = patient_list.page(db, cohort_service.get(db, self.id), StandingsRequest())
        return {each.person: each for each in listed.items}
