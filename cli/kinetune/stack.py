"""Starting the API, with workers where the deployment is embedded."""

import socket
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import Thread
from typing import Any

import uvicorn
from sqlalchemy import delete, exists, select

from kinetune import child_workers
from kinetune.client import Client
from kinetune_api.app import create_app
from kinetune_core import schema_version
from kinetune_core.database import Database
from kinetune_core.jobs.schemas import QUEUES
from kinetune_core.logs import configure_logging
from kinetune_core.model_cache import ModelCache
from kinetune_core.settings import Settings
from kinetune_core.tables import Token
from kinetune_core.tokens import service as tokens
from kinetune_core.tokens.caller import OPERATOR
from kinetune_core.tokens.schemas import TokenCreate

# An access log would tie people's ids to times of day.
_SERVER_OPTIONS: dict[str, Any] = {"access_log": False, "log_config": None, "server_header": False}


def serve(host: str, port: int, processes: int) -> None:
    settings = Settings()
    database = _open(settings)
    # Fail now, in a plain line, if the port is taken.
    socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    print(f"Kinetune is starting at http://{host}:{port}. Its routes are listed at /docs.", file=sys.stderr)
    with database.read() as db:
        if not db.scalar(select(exists(Token))):
            print("There is no token yet. Make one with: kinetune token create --role ops", file=sys.stderr)
    with _workers(settings):
        uvicorn.run(
            "kinetune_api.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=processes,
            **_SERVER_OPTIONS,
        )


@contextmanager
def local_client(*, run_jobs: bool = True) -> Iterator[Client]:
    """A client of a private API on this machine's database, with an ops token that ends with the block."""
    settings = Settings()
    database = _open(settings)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        _workers(settings) if run_jobs else nullcontext(),
    ):
        server = uvicorn.Server(uvicorn.Config(create_app(settings), **_SERVER_OPTIONS))
        thread = Thread(target=server.run, args=([listener.dup()],), daemon=True)
        thread.start()
        with database.write() as db:
            made = tokens.create(db, OPERATOR, TokenCreate(role="ops", owner="command line"))
        try:
            with Client(f"http://127.0.0.1:{listener.getsockname()[1]}", made.token) as client:
                yield client
        finally:
            with database.write() as db:
                db.execute(delete(Token).where(Token.id == made.id))
            server.should_exit = True
            thread.join()


def _open(settings: Settings) -> Database:
    configure_logging(settings)
    database = Database(settings)
    schema_version.prepare(database)
    # Before any child starts, so that on first use the kernels are compiled once and not by each process.
    ModelCache(database, settings.cache_mb).warm()
    return database


def _workers(settings: Settings) -> AbstractContextManager[None]:
    return nullcontext() if settings.broker_url else child_workers.supervised(QUEUES, settings.private_folder("queue"))
