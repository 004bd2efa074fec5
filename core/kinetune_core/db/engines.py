"""What connecting to PostgreSQL or to SQLite takes, and clearing what SQLite leaves of deleted rows."""

import select
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import DisconnectionError

from kinetune_core.settings import Settings

SQLITE_FILE = "kinetune.db"
#: Parameters hold samples, and would otherwise appear in error messages.
_ENGINE_OPTIONS: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": 10}
#: A server that has vanished is noticed within seconds, where TCP alone would wait for minutes.
_SHORT_TIMEOUTS = {"connect_timeout": 2, "tcp_user_timeout": 4000, "keepalives_idle": 2, "keepalives_interval": 1}


def make_engine(settings: Settings) -> Engine:
    if settings.database_url:
        url = make_url(settings.database_url.get_secret_value())
    else:
        url = URL.create("sqlite", database=str(settings.private_folder() / SQLITE_FILE))
    return _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)


def truncate_wal(engine: Engine) -> bool:
    """Empty SQLite's WAL, where old pages linger after `secure_delete` has cleared the file. Return whether it could.

    Writers wait meanwhile, so it gives up soon on a long reader.
    """
    with closing(sqlite3.connect(engine.url.database or "", timeout=1)) as connection:
        is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_busy


def _postgresql(url: URL) -> Engine:
    # With the server's own placeholders, psycopg need not parse and rewrite each statement.
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        paramstyle="numeric_dollar",
        connect_args=_SHORT_TIMEOUTS | {"cursor_factory": psycopg.RawCursor},
        pool_timeout=5,
        json_deserializer=msgspec.json.decode,
        **_ENGINE_OPTIONS,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: psycopg.Connection[Any], _: object) -> None:
        # No query here runs for long enough to repay compiling it.
        connection.execute("SET jit = off")
        connection.commit()

    @event.listens_for(engine, "checkout")
    def require_open(connection: psycopg.Connection[Any], *_: object) -> None:
        # An idle connection has something to read only if it was closed. Unlike a ping, this costs no round trip.
        waiting = select.poll()
        waiting.register(connection, select.POLLIN)
        if waiting.poll(0):
            closed = DisconnectionError()
            closed.invalidate_pool = True
            raise closed

    return engine


def _sqlite(url: URL) -> Engine:
    # The folder may be one that existed already, open to others. SQLite's WAL copies this mode.
    if not (path := Path(url.database or "")).exists():
        path.touch(mode=0o600)
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **_ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another has written since. So writers queue up front.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine
