"""Connections and transactions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Timer
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, insert, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from kinetune_core.audit.schemas import unrecorded
from kinetune_core.settings import Settings
from kinetune_core.tables import AuditEntry, Base

#: A server that has vanished is noticed within seconds, where TCP alone would wait for minutes.
_GIVE_UP_SOON = {"connect_timeout": 2, "tcp_user_timeout": 4000, "keepalives_idle": 2, "keepalives_interval": 1}


class Database:
    """`send_job` is given the id and queue of each job that a transaction made, once that has committed."""

    def __init__(self, settings: Settings, send_job: Callable[[str, str], None] | None = None) -> None:
        self.send_job = send_job
        self.engine = _engine(settings)
        self.is_embedded = self.engine.dialect.name == "sqlite"
        self._writer = self.engine.execution_options(writes=True)

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction, committed on leaving the block."""
        with Session(self._writer, expire_on_commit=False) as db:
            with db.begin():
                yield db
                if acts := unrecorded.get([]):
                    db.connection().execute(insert(AuditEntry), [vars(act) for act in acts])
            unrecorded.get([]).clear()
            for after_commit in db.info.get("after_commit", ()):
                after_commit()
            if self.send_job:
                for job_id, queue in db.info.get("jobs", {}).items():
                    self.send_job(job_id, queue)

    def scrub(self) -> None:
        """After deleting health data: `secure_delete` clears SQLite's file, but old pages linger in its WAL."""
        if not self.is_embedded:
            return
        # Writers wait while this does, so it gives up soon on a long reader, and tries again later.
        with closing(sqlite3.connect(self.engine.url.database or "", timeout=1)) as connection:
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            later = Timer(5, self.scrub)
            later.daemon = True
            later.start()


def send_after_commit(db: Session, job_id: str, queue: str) -> None:
    db.info.setdefault("jobs", {})[job_id] = queue


def after_commit(db: Session, action: Callable[[], object]) -> None:
    db.info.setdefault("after_commit", []).append(action)


def take_lock(db: Session, name: str, *, shared: bool = False) -> None:
    """Hold a named lock until the transaction ends. Unlike row locks, these queue fairly, so a stream of
    sharers cannot starve an exclusive waiter. On SQLite a writer is alone already."""
    if db.get_bind().dialect.name == "postgresql":
        lock = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
        db.execute(select(lock(func.hashtextextended(name, 0))))


def upsert(db: Session, table: type[Base]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return sqlite.insert(table) if db.get_bind().dialect.name == "sqlite" else postgresql.insert(table)


def _engine(settings: Settings) -> Engine:
    if settings.database_url:
        url = make_url(settings.database_url.get_secret_value())
    else:
        url = URL.create("sqlite", database=str(settings.private_folder() / "kinetune.db"))
    # Parameters hold samples, and would otherwise appear in error messages.
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "max_overflow": 10}
    if url.get_backend_name() != "sqlite":
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, pool_pre_ping=True, pool_timeout=5, connect_args=_GIVE_UP_SOON, **options)

    # The folder may be one that existed already, open to others. SQLite's WAL copies this mode.
    if not (path := Path(url.database or "")).exists():
        path.touch(mode=0o600)
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another has written since. So writers queue up front.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine
