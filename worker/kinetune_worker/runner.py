"""Running one job under a lease."""

import logging
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from celery.worker import state

from kinetune_core import logs
from kinetune_core.db.database import OUTAGES, Transaction
from kinetune_core.errors import Problem
from kinetune_core.jobs import leases
from kinetune_core.jobs.arguments import Analyse, Personalise, Train
from kinetune_core.jobs.schemas import Attempt, LeaseLost, Outdated
from kinetune_core.models.cache import Replaced
from kinetune_core.workflows.analysing import analyse
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.personalising import personalise
from kinetune_core.workflows.training import train
from kinetune_core.workflows.unit_of_work import Commit
from kinetune_ml import InputError

HEARTBEAT_S = 0.3

log = logging.getLogger(__name__)


def prepare(backend: Backend, attempt: Attempt) -> Commit:
    """Do a job's slow work, with no lock held, and return the function that commits its result."""
    match attempt.arguments:
        case Train() as arguments:
            return train(backend, attempt, arguments)
        case Personalise() as arguments:
            return personalise(backend, attempt, arguments)
        case Analyse():
            return analyse(backend, attempt)


class Runner:
    def __init__(self, backend: Backend, queues: Collection[str], lease_s: float) -> None:
        self._backend = backend
        self._database = backend.database
        self._queues = queues
        self._lease_s = lease_s
        #: The job that is running now, if any.
        self.job_id: str | None = None
        self._interrupted: deque[Attempt] = deque()

    def run(self) -> None:
        """Do the jobs that are due, the most urgent first."""
        try:
            while state.should_stop is None:
                with self._database.write() as db:
                    job_id = leases.most_urgent(db, self._queues)
                    attempt = job_id and leases.claim(db, job_id, self._lease_s)
                if not attempt:
                    return
                with suppress(LeaseLost), self._keeping_lease(attempt):
                    self._run_attempt(attempt)
        except OUTAGES as error:
            log.warning("The database did not answer: %s", getattr(error, "orig", error))

    def give_back_interrupted(self) -> None:
        """Queue again the jobs that a database outage cut short. They are not at fault, and need not wait."""
        while self._interrupted:
            with suppress(LeaseLost), self._database.write() as db:
                leases.restart(db, self._interrupted[0])
            self._interrupted.popleft()

    def _run_attempt(self, attempt: Attempt) -> None:
        try:
            commit = prepare(self._backend, attempt)
            with self._backend.unit_of_work() as work:
                result = commit(work)
                leases.succeed(work.db, attempt, result)
            log.info("The %s job succeeded.", attempt.arguments.kind)
        except OUTAGES:
            self._interrupted.append(attempt)
            raise
        except LeaseLost:
            log.info("The job was cancelled, taken over or deleted, so this attempt's work is dropped.")
        except Exception as error:
            with self._database.write() as db:
                _record_error(db, attempt, error)

    @contextmanager
    def _keeping_lease(self, attempt: Attempt) -> Iterator[None]:
        """Renew the job's lease from a heartbeat thread until the block ends."""
        done = Event()

        def beat() -> None:
            with suppress(LeaseLost):
                while not done.wait(HEARTBEAT_S):
                    with suppress(*OUTAGES), self._database.write() as db:
                        leases.heartbeat(db, attempt, self._lease_s)
            attempt.is_lost = True

        self.job_id = attempt.job_id
        logs.job_id.set(attempt.job_id)
        Thread(target=beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            logs.job_id.set(None)
            self.job_id = None


def _record_error(db: Transaction, attempt: Attempt, error: Exception) -> None:
    """Restart the job if its data changed, fail it on an expected error, and otherwise retry it after a pause."""
    kind = attempt.arguments.kind
    if _is_transient(attempt, error):
        log.info("The %s job starts again, since what it read has changed.", kind)
        leases.restart(db, attempt)
    elif isinstance(error, Problem | InputError):
        leases.fail(db, attempt, error.code, str(error))
    else:
        log.error("Attempt %d at the %s job failed.", attempt.number, kind, exc_info=error)
        leases.release(db, attempt)


def _is_transient(attempt: Attempt, error: Exception) -> bool:
    """Say whether the job failed only because its data changed while it ran."""
    if isinstance(error, Problem) and error.code == "version_withdrawn":
        # A job that names no version was working on `live`, which has moved on.
        is_pinned = isinstance(attempt.arguments, Personalise) and attempt.arguments.version is not None
        return not is_pinned
    return isinstance(error, Outdated | Replaced)
