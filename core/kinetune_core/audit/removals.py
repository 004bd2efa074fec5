"""The ledger of removals, to replay after a restore. Each is a row, and a log line that survives the database."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from kinetune_core.audit.table import Removal
from kinetune_core.db.database import Transaction

log = logging.getLogger(__name__)


def record(db: Transaction, removal: str, subjects: Iterable[str]) -> None:
    for subject in subjects:
        db.add(Removal(removal=removal, subject=subject))
        db.after_commit.append(partial(log.info, "%s", line(removal, subject)))


def is_recorded(db: Session, removal: str, subject: str) -> bool:
    return db.scalar(select(Removal.key).filter_by(removal=removal, subject=subject).limit(1)) is not None


def cancel(db: Session, removal: str, subject: str) -> None:
    """Take a removal off the ledger, as when consent is given again."""
    db.execute(delete(Removal).filter_by(removal=removal, subject=subject))


def line(removal: str, subject: str) -> str:
    return f"removal {removal} {subject}"


def lines(db: Session) -> Iterator[str]:
    return (line(*row) for row in db.execute(select(Removal.removal, Removal.subject).order_by(Removal.key)))
