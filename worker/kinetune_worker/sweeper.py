"""What every worker does between jobs: keep its queues moving when messages or workers are lost, and tidy up."""

import time
from collections.abc import Collection

from kinetune_core.jobs import leases
from kinetune_core.model_cache import ModelCache
from kinetune_core.periodic import every
from kinetune_core.recordings.retention import remove_old_signals
from kinetune_core.settings import Settings
from kinetune_core.tokens import service as tokens
from kinetune_worker.runner import Runner

SWEEP_S, TIDY_S = 0.25, 3600
#: A job that waits this long while its worker is idle has lost its message.
LOST_AFTER_S = 2
#: A busy worker sweeps seldom, or a backlog would be sent over and over.
BUSY_SWEEP_S = 30


def start_sweeping(models: ModelCache, runner: Runner, queues: Collection[str], settings: Settings) -> None:
    database, swept_at = models.database, 0.0

    def sweep() -> None:
        nonlocal swept_at
        if not runner.is_busy or time.monotonic() - swept_at > BUSY_SWEEP_S:
            with database.write() as db:
                leases.sweep(db, queues, BUSY_SWEEP_S if runner.is_busy else LOST_AFTER_S)
            swept_at = time.monotonic()
            if settings.heartbeat_file:
                settings.heartbeat_file.touch()

    def tidy() -> None:
        with database.write() as db:
            leases.forget_old(db)
            tokens.forget_expired(db)
        remove_old_signals(database)

    every(SWEEP_S, sweep)
    every(TIDY_S, tidy)
    every(2, models.drop_erased)
