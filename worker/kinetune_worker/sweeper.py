"""What every worker does between jobs: keep its queues moving when messages or workers are lost, and tidy up."""

from collections.abc import Collection

from kinetune_core.access import tokens
from kinetune_core.jobs import leases
from kinetune_core.models.cache import ModelCache
from kinetune_core.periodic import every
from kinetune_core.settings import Settings
from kinetune_core.workflows.retention import remove_old_signals
from kinetune_worker.runner import Runner

SWEEP_S, TIDY_S = 0.25, 3600


def start_sweeping(models: ModelCache, runner: Runner, queues: Collection[str], settings: Settings) -> None:
    database = models.database

    def sweep() -> None:
        runner.give_back_interrupted()
        with database.write() as db:
            leases.take_back_expired(db, queues, runner.job_id)
            # A busy worker goes on to what is due by itself.
            for queue in () if runner.job_id else queues:
                leases.send_due(db, queue)
        if settings.heartbeat_file:
            settings.heartbeat_file.touch()

    def tidy() -> None:
        with database.write() as db:
            leases.forget_old(db)
            tokens.forget_expired(db)
        remove_old_signals(database)

    every(SWEEP_S, sweep)
    every(TIDY_S, tidy)
    every(2, models.drop_removed)
