"""Starting the API, with workers where the deployment is embedded."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import uvicorn
from sqlalchemy import delete

from kinetune import child_workers
from kinetune.client import Client
from kinetune.database import open_database
from kinetune_api.app import create_app
from kinetune_core.access import tokens
from kinetune_core.access.caller import OPERATOR
from kinetune_core.access.schemas import TokenCreate
from kinetune_core.access.table import Token
from kinetune_core.db.database import Database
from kinetune_core.jobs.arguments import QUEUES
from kinetune_core.settings import Settings
from kinetune_core.warm_up import warm_up

# An access log would tie people's ids to times of day.
_SERVER_OPTIONS: dict[str, Any] = {
    "access_log": False,
    "log_config": None,
    "server_header": False,
    "proxy_headers": False,
}

log = logging.getLogger(__name__)


def command_name() -> str:
    """Return what the user types to run Kinetune."""
    return os.environ.get("KINETUNE_COMMAND", "kinetune")


def serve(host: str, port: int, processes: int) -> None:
    settings = Settings()
    _open_and_warm_up()
    # Fail now, in a plain line, if the port is taken.
    socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    command = command_name() + " sign-in" + ("" if port == 8000 or settings.public_url else f" --port {port}")
    log.setLevel("INFO")
    log.info("Kinetune is starting at http://%s:%d, with its console at /console and its routes at /docs.", host, port)
    log.info("For a link that signs you in to the console, run: %s", command)
    with _workers(settings), TemporaryDirectory(prefix="kinetune-metrics-") as metrics_folder:
        if processes > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_folder
        uvicorn.run(
            "kinetune_api.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=processes,
            **_SERVER_OPTIONS,
        )


@contextmanager
def local_client(*, run_jobs: bool = True, must_exist: bool = False) -> Iterator[Client]:
    """Start a private API on this machine's database, and yield a client with a temporary ops token."""
    # The command makes these requests and jobs itself, so logging each would only clutter its output.
    os.environ.setdefault("KINETUNE_LOG_LEVEL", "WARNING")
    settings = Settings()
    database = _open_and_warm_up(must_exist)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        _workers(settings) if run_jobs else nullcontext(),
    ):
        server = uvicorn.Server(uvicorn.Config(create_app(settings), **_SERVER_OPTIONS))
        thread = Thread(target=server.run, args=([listener.dup()],), daemon=True)
        thread.start()
        with database.write() as db:
            made = tokens.create(db, OPERATOR, TokenCreate(role="ops", owner="command line", expires_in_s=7 * 86_400))
        try:
            with Client(f"http://127.0.0.1:{listener.getsockname()[1]}", made.token) as client:
                yield client
        finally:
            with database.write() as db:
                db.execute(delete(Token).where(Token.id == made.id))
            server.should_exit = True
            thread.join()


def _open_and_warm_up(must_exist: bool = False) -> Database:
    database = open_database(must_exist=must_exist)
    # Before any child starts, so that on first use the kernels are compiled once and not by each process.
    warm_up(database)
    return database


def _workers(settings: Settings) -> AbstractContextManager[None]:
    return nullcontext() if settings.broker_url else child_workers.supervised(QUEUES, settings.private_folder("queue"))
