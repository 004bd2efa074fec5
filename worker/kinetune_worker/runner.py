"""Running one job under a lease."""

import logging
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from celery.worker import state
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from kinetune_core import logs
from kinetune_core.errors import Problem
from kinetune_core.jobs import leases
from kinetune_core.jobs.schemas import Attempt, Commit, LeaseLost, Outdated
from kinetune_core.models.cache import ModelCache
from kinetune_core.workflows.analysing import analyse
from kinetune_core.workflows.personalising import personalise
from kinetune_core.workflows.training import train
from kinetune_ml import InputError

WORK: dict[str, Callable[[ModelCache, Attempt], Commit]] = {
    "train": train,
    "personalise": personalise,
    "analyse": analyse,
}
HEARTBEAT_S = 0.3

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, models: ModelCache, queues: Collection[str], lease_s: float) -> None:
        self._models, self._database, self._queues, self._lease_s = models, models.database, queues, lease_s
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
                with suppress(LeaseLost), self._holding(attempt):
                    self._attempt(attempt)
        except OperationalError as error:
            log.warning("The database did not answer: %s", error.orig)

    def give_back_interrupted(self) -> None:
        """A job that the database's absence cut short is not at fault, and need not wait for its lease to run out."""
        while self._interrupted:
            with suppress(LeaseLost), self._database.write() as db:
                leases.restart(db, self._interrupted[0])
            self._interrupted.popleft()

    def _attempt(self, attempt: Attempt) -> None:
        try:
            commit = WORK[attempt.kind](self._models, attempt)
            with self._database.write() as db:
                leases.succeed(db, attempt, commit(db))
            log.info("The %s job succeeded.", attempt.kind)
        except OperationalError:
            self._interrupted.append(attempt)
            raise
        except LeaseLost:
            log.info("The job was cancelled, taken over or deleted, so this attempt's work is dropped.")
        except Exception as error:
            with self._database.write() as db:
                _end_with(db, attempt, error)

    @contextmanager
    def _holding(self, attempt: Attempt) -> Iterator[None]:
        done = Event()

        def beat() -> None:
            with suppress(LeaseLost):
                while not done.wait(HEARTBEAT_S):
                    with suppress(OperationalError), self._database.write() as db:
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


def _end_with(db: Session, attempt: Attempt, error: Exception) -> None:
    # A job that names no version was working on `live`, which moves on when a version is withdrawn.
    passing = ("model_pending",) if "version" in attempt.arguments else ("model_pending", "version_withdrawn")
    if isinstance(error, Outdated) or (isinstance(error, Problem) and error.code in passing):
        log.info("The %s job starts again, since what it read has changed.", attempt.kind)
        leases.restart(db, attempt)
    elif isinstance(error, Problem | InputError):
        log.warning("The %s job failed: %s.", attempt.kind, error.code)
        leases.fail(db, attempt, str(error))
    else:
        log.error("Attempt %d at the %s job failed.", attempt.number, attempt.kind, exc_info=error)
        leases.release(db, attempt)
