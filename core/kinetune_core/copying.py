"""Copying one database into another, of either kind: a backup, a restore, or a move to PostgreSQL."""

from sqlalchemy import func, insert, select

from kinetune_core.db import schema_version
from kinetune_core.db.database import Database
from kinetune_core.errors import Conflict
from kinetune_core.tables import Base

#: Rows may hold megabytes.
_BATCH_ROWS = 64


def copy_database(source: Database, target: Database) -> int:
    """Copy a snapshot of every table in one transaction, and return the number of rows copied."""
    schema_version.prepare(source)
    schema_version.migrate(target)
    copied = 0
    snapshot = {} if source.is_embedded else {"isolation_level": "REPEATABLE READ"}
    with source.engine.connect().execution_options(**snapshot) as reader, target.write() as db:
        if any(db.scalar(select(select(table).exists())) for table in Base.metadata.sorted_tables):
            raise Conflict("not_empty", "The target database has data already. Copy into an empty one.")
        for table in Base.metadata.sorted_tables:
            rows = reader.execute(select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH_ROWS))
            for batch in rows.mappings().partitions():
                db.execute(insert(table), [dict(row) for row in batch])
                copied += len(batch)
            if "key" in table.c and not target.is_embedded:
                # Move PostgreSQL's sequence past the copied keys.
                db.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "key"), func.max(table.c.key))))
    target.scrub()
    return copied
