"""Transactions, and what follows their commit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy import insert
from sqlalchemy.orm import Session

from kinetune_core.audit.schemas import unrecorded
from kinetune_core.audit.table import AuditEntry
from kinetune_core.db.engines import make_engine, scrub
from kinetune_core.settings import Settings


class Database:
    """`send_job` is given the id and queue of each job that a transaction made, once that has committed."""

    def __init__(self, settings: Settings, send_job: Callable[[str, str], None] | None = None) -> None:
        self.send_job = send_job
        self.engine = make_engine(settings)
        self.is_embedded = self.engine.dialect.name == "sqlite"
        self._writer = self.engine.execution_options(writes=True)
        # On PostgreSQL each statement has its own snapshot anyway. A transaction would add two round trips,
        # and at its rollback psycopg would drop the prepared statements.
        self._reader = self.engine if self.is_embedded else self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def read(self) -> Session:
        return Session(self._reader)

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


def send_after_commit(db: Session, job_id: str, queue: str) -> None:
    db.info.setdefault("jobs", {})[job_id] = queue


def scrub_after_commit(db: Session) -> None:
    after_commit(db, partial(scrub, db.get_bind().engine))


def after_commit(db: Session, action: Callable[[], object]) -> None:
    db.info.setdefault("after_commit", []).append(action)
