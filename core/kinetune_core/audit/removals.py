"""Each removal is a row, and a line in the log, which outlives the database."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from kinetune_core.audit.table import Removal
from kinetune_core.db.database import after_commit

_MARK = select(func.sum(Removal.key)).where(Removal.removal != "revoked")

log = logging.getLogger(__name__)


def record(db: Session, removal: str, subjects: Iterable[str]) -> None:
    for subject in subjects:
        db.add(Removal(removal=removal, subject=subject))
        after_commit(db, partial(log.info, "%s", line(removal, subject)))


def holds(db: Session, removal: str, subject: str) -> bool:
    return db.scalar(select(Removal.key).filter_by(removal=removal, subject=subject).limit(1)) is not None


def strike_out(db: Session, removal: str, subject: str) -> None:
    db.execute(delete(Removal).filter_by(removal=removal, subject=subject))


def line(removal: str, subject: str) -> str:
    return f"removal {removal} {subject}"


def lines(db: Session) -> Iterator[str]:
    return (line(*row) for row in db.execute(select(Removal.removal, Removal.subject).order_by(Removal.key)))


def mark(db: Session) -> int:
    """A number that changes whenever anyone's data is removed."""
    return int(db.connection().scalar(_MARK) or 0)
