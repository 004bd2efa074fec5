"""The SQL in which PostgreSQL and SQLite differ."""

from collections.abc import Callable
from functools import cache
from typing import Any

from sqlalchemy import Insert, String, bindparam, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from kinetune_core.columns import Base

#: An INSERT that takes an ON CONFLICT clause.
Upsert = postgresql.Insert | sqlite.Insert

_LOCK_KEY = func.hashtextextended(bindparam("name", type_=String), 0)
_SHARED, _EXCLUSIVE = (
    select(func.pg_advisory_xact_lock_shared(_LOCK_KEY)),
    select(func.pg_advisory_xact_lock(_LOCK_KEY)),
)


def take_lock(db: Session, name: str, *, shared: bool = False) -> None:
    """Hold a named lock until the transaction ends. Unlike row locks, these queue fairly, so a stream of
    sharers cannot starve an exclusive waiter. On SQLite a writer is alone already."""
    if (connection := db.connection()).dialect.name == "postgresql":
        connection.execute(_SHARED if shared else _EXCLUSIVE, {"name": name})


def upsert(db: Session, table: type[Base], on_conflict: Callable[[Upsert], Insert]) -> Insert:
    """The INSERT that `on_conflict` completes. It is built once, since building costs more than running it."""
    return _built(db.get_bind().dialect.name, table.__table__, on_conflict)


@cache
def _built(dialect: str, table: Any, on_conflict: Callable[[Upsert], Insert]) -> Insert:
    return on_conflict(sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table))
