import os
from collections.abc import Sequence

from kinetune_core.db.database import Database
from kinetune_core.db.schema_version import prepare
from kinetune_core.jobs.broker import RUN_JOB, JobSender, empty_folder_queue, make_celery
from kinetune_core.logs import configure_logging
from kinetune_core.settings import Settings
from kinetune_core.warm_up import warm_up
from kinetune_core.workflows.backend import Backend
from kinetune_worker.runner import Runner
from kinetune_worker.sweeper import sweeping
from kinetune_worker.webhook_sender import WebhookSender


def run_worker(settings: Settings, queues: Sequence[str]) -> int:
    """Take jobs from the queues until told to stop, and return the exit status.

    The pool is `solo`: one job at a time, and no fork, which OpenMP, numba and CUDA do not survive.
    To do more at once, run more workers.
    """
    configure_logging(settings)
    # On a shared host, the API gets the CPU first, then enrolments and analyses, then training.
    os.nice(10 if list(queues) == ["train"] else 5)
    app = make_celery(settings)
    sender = JobSender(app)
    database = Database(settings, sender)
    prepare(database)
    warm_up(database)
    backend = Backend(database, settings.cache_mb)
    runner = Runner(backend, queues, settings.lease_s)

    def run_job(job_id: str) -> None:
        """Run every job that is due. The message only wakes the worker, so its job id is not used."""
        runner.run()

    app.task(name=RUN_JOB)(run_job)
    if not settings.broker_url:
        for queue in queues:
            empty_folder_queue(settings, queue)
    worker = app.Worker(
        queues=list(queues),
        pool_cls="solo",
        concurrency=1,
        quiet=True,
        loglevel="WARNING",
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    webhooks = WebhookSender(backend.database, settings.webhook_timeout_s)
    with sender.running(), backend.running(), webhooks.running(), sweeping(backend, runner, queues, settings):
        worker.start()
    return worker.exitcode or 0
