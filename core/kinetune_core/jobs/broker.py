"""The Celery app, and the sending of job ids. The database holds the truth, so a message may be lost."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any
from uuid import uuid4

from celery import Celery
from kombu.transport import filesystem
from kombu.utils.json import dumps

from kinetune_core.periodic import every
from kinetune_core.settings import Settings

RUN_JOB = "kinetune.run_job"
#: The least time between two messages to a queue.
_PACE_S = 0.05
_RETRY_S = 1
#: The longest that the sender waits for a job before it looks whether it should stop.
_IDLE_S = 2

log = logging.getLogger(__name__)


class _AtomicChannel(filesystem.Channel):
    """Kombu creates a message file and then fills it; a worker that reads it in between dies."""

    supports_fanout = False

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        staged = Path(self.data_folder_out, f"{time.time_ns()}_{uuid4().hex}.{queue}.msg.part")
        staged.write_text(dumps(payload))
        staged.rename(staged.with_suffix(""))


class FolderTransport(filesystem.Transport):
    Channel = _AtomicChannel


def make_celery(settings: Settings) -> Celery:
    app = Celery("kinetune", set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    if settings.broker_url:
        app.conf.broker_url = settings.broker_url.get_secret_value()
        app.conf.broker_transport_options = {
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
            # If Redis is away when a message is acknowledged, Kombu counts it as in hand for ever, and so takes
            # no other. The sweep makes up for lost messages, so nothing needs acknowledging.
            "ack_emulation": False,
        }
    else:
        folder = str(settings.private_folder("queue"))
        app.conf.broker_url = "filesystem://localhost"
        app.conf.broker_transport = f"{__name__}:FolderTransport"
        app.conf.broker_transport_options = {
            "data_folder_in": folder,
            "data_folder_out": folder,
            "polling_interval": 0.05,
        }
    return app


def empty_folder_queue(settings: Settings, queue: str) -> None:
    """Drop messages that a crash may have cut short. The sweep sends their jobs again."""
    for message in settings.private_folder("queue").glob(f"*.{queue}.msg"):
        message.unlink(missing_ok=True)


class JobSender:
    """Publishes from its own thread, so that a slow or absent broker never holds up a request.

    A worker that is woken does all that is due. So messages waiting for the same queue are merged into one.
    """

    def __init__(self, app: Celery) -> None:
        self._app = app
        self._waiting: dict[str, str] = {}
        self._woken = Event()

    def __call__(self, job_id: str, queue: str) -> None:
        self._waiting[queue] = job_id
        self._woken.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Publish until the block ends."""
        with every(_PACE_S, self._publish):
            try:
                yield
            finally:
                self._woken.set()

    def _publish(self) -> None:
        self._woken.wait(_IDLE_S)
        self._woken.clear()
        for queue in list(self._waiting):
            job_id = self._waiting.pop(queue)
            try:
                self._app.send_task(RUN_JOB, args=[job_id], queue=queue, ignore_result=True)
            except Exception as error:
                log.warning("Could not send job %s (%s); the sweep will.", job_id, type(error).__name__)
                time.sleep(_RETRY_S)
