"""Running one job under a lease."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from sqlalchemy.exc import OperationalError

from kinetune_core import logs
from kinetune_core.analyses.work import analyse
from kinetune_core.errors import Problem
from kinetune_core.jobs import leases
from kinetune_core.jobs.schemas import Attempt, Commit, LeaseLost
from kinetune_core.model_cache import ModelCache
from kinetune_core.model_versions.population import DataWithdrawn
from kinetune_core.model_versions.work import train
from kinetune_core.personal_models.work import personalise
from kinetune_ml import InputError

WORK: dict[str, Callable[[ModelCache, Attempt], Commit]] = {
    "train": train,
    "personalise": personalise,
    "analyse": analyse,
}
HEARTBEAT_S = 0.3

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, models: ModelCache, lease_s: float) -> None:
        self._models, self._database, self._lease_s = models, models.database, lease_s
        self.busy = False

    def run(self, job_id: str) -> None:
        """Run a job, after any that are more urgent. If the database fails, its lease brings the job back."""
        chosen = None
        try:
            while chosen != job_id:
                with self._database.write() as db:
                    chosen = leases.more_urgent(db, job_id) or job_id
                    attempt = leases.claim(db, chosen, self._lease_s)
                if attempt:
                    with suppress(LeaseLost), self._holding(attempt):
                        self._attempt(attempt)
        except OperationalError as error:
            log.warning("The database did not answer: %s", error.orig)

    def _attempt(self, attempt: Attempt) -> None:
        try:
            commit = WORK[attempt.kind](self._models, attempt)
            with self._database.write() as db:
                leases.succeed(db, attempt, commit(db))
            log.info("The %s job succeeded.", attempt.kind)
        except OperationalError:
            raise
        except LeaseLost:
            log.info("Job %s was cancelled, taken over or deleted, so this attempt's work is dropped.", attempt.job_id)
        except (Problem, InputError) as error:
            log.warning("The %s job failed: %s.", attempt.kind, error.code)
            with self._database.write() as db:
                leases.fail(db, attempt, str(error))
        except DataWithdrawn:
            log.info("Job %s starts again, without data that was withdrawn.", attempt.job_id)
            with self._database.write() as db:
                leases.restart(db, attempt)
        except Exception:
            log.exception("Attempt %d at job %s failed.", attempt.number, attempt.job_id)
            with self._database.write() as db:
                leases.release(db, attempt)

    @contextmanager
    def _holding(self, attempt: Attempt) -> Iterator[None]:
        done = Event()

        def beat() -> None:
            with suppress(LeaseLost):
                while not done.wait(HEARTBEAT_S):
                    with suppress(OperationalError), self._database.write() as db:
                        leases.heartbeat(db, attempt, self._lease_s)
            attempt.is_lost = True

        self.busy = True
        logs.job_id.set(attempt.job_id)
        Thread(target=beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            logs.job_id.set(None)
            self.busy = False
