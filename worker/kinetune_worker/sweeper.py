"""The loop that keeps jobs moving when messages or workers are lost. Every worker runs it for its queues."""

import logging
import time
from collections.abc import Collection
from itertools import count

from kinetune_core.database import Database
from kinetune_core.jobs import leases
from kinetune_core.settings import Settings
from kinetune_worker.runner import Runner

SWEEP_S = 0.25
#: A job that waits this long while its worker is idle has lost its message.
LOST_AFTER_S = 2
#: A busy worker sweeps seldom, or a backlog would be sent over and over.
BUSY_SWEEP_S = 30

log = logging.getLogger(__name__)


def sweep_forever(database: Database, runner: Runner, queues: Collection[str], settings: Settings) -> None:
    swept_at = 0.0
    for turn in count():
        try:
            if not runner.busy or time.monotonic() - swept_at > BUSY_SWEEP_S:
                with database.write() as db:
                    leases.sweep(db, queues, BUSY_SWEEP_S if runner.busy else LOST_AFTER_S)
                swept_at = time.monotonic()
                if settings.heartbeat_file:
                    settings.heartbeat_file.touch()
            if turn % round(3600 / SWEEP_S) == 0:
                with database.write() as db:
                    leases.forget_old(db)
        except Exception as error:
            log.warning("The sweep failed, and will be tried again: %s", getattr(error, "orig", error))
            time.sleep(LOST_AFTER_S)
        time.sleep(SWEEP_S)
