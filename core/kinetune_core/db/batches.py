"""Deleting many rows in short transactions, so that no other writer waits long."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, literal, select, tuple_

from kinetune_core.db.columns import Base
from kinetune_core.db.database import Database

_MAX_ROWS = 1000
_MAX_BYTES = 4 * 2**20


def delete_in_batches(
    database: Database, table: type[Base], condition: ColumnElement[bool], row_bytes: ColumnElement[int] | int = 0
) -> None:
    """Delete the rows that meet a condition. `row_bytes` is about what each holds, if they may be large."""
    key = list(table.__table__.primary_key)
    size = literal(row_bytes) if isinstance(row_bytes, int) else row_bytes
    next_rows = select(size, *key).where(condition).limit(_MAX_ROWS)
    while True:
        with database.read() as db:
            keys = _first_batch(db.execute(next_rows).all())
        if not keys:
            return
        with database.write() as db:
            # Begin the transaction now, so that the time spent waiting for the lock is not counted.
            db.connection()
            locked_at = time.monotonic()
            db.execute(delete(table).where(tuple_(*key).in_(keys)).execution_options(synchronize_session=False))
        if database.is_embedded:
            # SQLite's writers poll for the lock instead of queueing, so it must be free for a good part of the time.
            time.sleep(time.monotonic() - locked_at)


def _first_batch(rows: Sequence[Sequence[Any]]) -> list[tuple[Any, ...]]:
    keys, total_bytes = [], 0
    for size, *key in rows:
        keys.append(tuple(key))
        total_bytes += size
        if total_bytes >= _MAX_BYTES:
            break
    return keys
