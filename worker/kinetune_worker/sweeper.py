"""What every worker does between jobs: keep its queues moving when messages or workers are lost, and tidy up."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from kinetune_core.access import tokens
from kinetune_core.events import feed
from kinetune_core.jobs import leases
from kinetune_core.periodic import every
from kinetune_core.settings import Settings
from kinetune_core.workflows import concerns, erasure, retention
from kinetune_core.workflows.backend import Backend
from kinetune_worker.runner import Runner

_SWEEP_S = 0.25
_ERASURE_CHECK_S = 60
_CONCERNS_REVIEW_S = 600
_TIDY_S = 3600


@contextmanager
def sweeping(backend: Backend, runner: Runner, queues: Collection[str], settings: Settings) -> Iterator[None]:
    """Run the worker's periodic chores in background threads until the block ends."""
    database = backend.database

    def sweep() -> None:
        runner.give_back_interrupted()
        with database.write() as db:
            leases.take_back_expired(db, queues, runner.job_id)
            # A busy worker goes on to what is due by itself.
            if not runner.job_id:
                for queue in queues:
                    leases.send_due(db, queue)
        if settings.heartbeat_file:
            settings.heartbeat_file.touch()

    def finish_erasures() -> None:
        erasure.finish_interrupted_erasures(database)

    def review_concerns() -> None:
        concerns.review_concerns(backend)

    def tidy() -> None:
        with database.write() as db:
            leases.delete_old(db)
            tokens.delete_expired(db)
        feed.delete_old(database)
        retention.remove_old_signals(backend)

    with (
        every(_SWEEP_S, sweep),
        every(_ERASURE_CHECK_S, finish_erasures),
        every(_CONCERNS_REVIEW_S, review_concerns),
        every(_TIDY_S, tidy),
    ):
        yield
