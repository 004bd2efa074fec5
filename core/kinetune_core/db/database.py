"""Transactions, and what follows their commit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Engine, exc
from sqlalchemy.orm import Session

from kinetune_core.db.engines import make_engine, truncate_wal
from kinetune_core.settings import Settings

#: What is raised while the database is away, or has no connection to spare.
OUTAGES = (exc.OperationalError, exc.TimeoutError)


class Transaction(Session):
    """A session that may write, and notes what is to be done once it has committed."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.after_commit: list[Callable[[], object]] = []
        #: The queue of each job, by id, that a worker should be woken for.
        self.jobs_to_send: dict[str, str] = {}


class Database:
    """Opens read snapshots and write transactions.

    After each commit, `send_job` is called with the id and queue of each job that a worker should be woken for.
    """

    def __init__(self, settings: Settings, send_job: Callable[[str, str], None] | None = None) -> None:
        self.send_job = send_job
        self.engine = make_engine(settings)
        self.is_embedded = self.engine.dialect.name == "sqlite"
        self._writer = self.engine.execution_options(writes=True)
        # SQLite's transactions always see one moment. By default, each of PostgreSQL's statements sees its own.
        snapshot = {} if self.is_embedded else {"isolation_level": "REPEATABLE READ"}
        self._reader = self.engine.execution_options(**snapshot)
        self._is_scrub_due = False

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Open a snapshot: all that the block reads is of one moment, whatever is deleted meanwhile."""
        # It ends in a commit, since psycopg drops its prepared statements at a rollback.
        with Session(self._reader, expire_on_commit=False) as db, db.begin():
            yield db

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Open a transaction, which is committed on leaving the block."""
        with Transaction(self._writer) as db:
            with db.begin():
                yield db
            for action in db.after_commit:
                action()
            if self.send_job:
                for job_id, queue in db.jobs_to_send.items():
                    self.send_job(job_id, queue)

    def scrub(self) -> None:
        """Clear what SQLite's WAL keeps of deleted health data. A long reader defers that to `finish_scrub`."""
        self._is_scrub_due = self.is_embedded
        self.finish_scrub()

    def finish_scrub(self) -> None:
        """Truncate the WAL if a scrub is due. The scrub stays due if a reader prevents that."""
        if self._is_scrub_due:
            self._is_scrub_due = False
            self._is_scrub_due |= not truncate_wal(self.engine)
