"""Deleting many rows in short transactions, so that no other writer waits long."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from sqlalchemy import ColumnElement, delete, literal, select

from kinetune_core.db.columns import Base
from kinetune_core.db.database import Database
from kinetune_core.db.statements import rows_in, rows_parameters

Item = TypeVar("Item")

_MAX_ROWS = 1000
_MAX_BYTES = 4 * 2**20


def delete_in_batches(
    database: Database, table: type[Base], condition: ColumnElement[bool], row_bytes: ColumnElement[int] | int = 0
) -> None:
    """Delete the rows that meet a condition. `row_bytes` is about what each holds, if they may be large."""
    key = list(table.__table__.primary_key)
    size = literal(row_bytes) if isinstance(row_bytes, int) else row_bytes
    # With a limit and no order, PostgreSQL would scan the table in the hope of finding enough rows soon.
    next_rows = select(size, *key).where(condition).order_by(*key).limit(_MAX_ROWS)
    while True:
        with database.read() as db:
            sized_keys = [(tuple(row[1:]), row[0]) for row in db.execute(next_rows)]
        keys = next(in_batches(sized_keys, _MAX_BYTES), None)
        if not keys:
            return
        with database.write() as db:
            # Begin the transaction now, so that the time spent waiting for the lock is not counted.
            db.connection()
            locked_at = time.monotonic()
            db.connection().execute(delete(table).where(rows_in(*key)), rows_parameters(keys))
        if database.is_embedded:
            # SQLite's writers poll for the lock instead of queueing, so it must be free for a good part of the time.
            time.sleep(time.monotonic() - locked_at)


def in_batches(sized_items: Iterable[tuple[Item, int]], batch_size: int) -> Iterator[list[Item]]:
    """Yield the items in order. A batch ends once the sizes of its items add up to `batch_size`."""
    batch, total = [], 0
    for item, size in sized_items:
        batch.append(item)
        total += size
        if total >= batch_size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
