"""The SQL in which PostgreSQL and SQLite differ."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import JSON, ColumnElement, FunctionElement, Insert, String, and_, bindparam, cast, func, select, tuple_
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import QueryableAttribute, Session
from sqlalchemy.sql.compiler import SQLCompiler

from kinetune_core.db.columns import Base

#: An INSERT that takes an ON CONFLICT clause.
Upsert = postgresql.Insert | sqlite.Insert

_LOCK_KEY = func.hashtextextended(bindparam("name", type_=String), 0)
_SHARED = select(func.pg_advisory_xact_lock_shared(_LOCK_KEY))
_EXCLUSIVE = select(func.pg_advisory_xact_lock(_LOCK_KEY))


def take_lock(db: Session, name: str, *, shared: bool = False) -> None:
    """Take a named advisory lock until the transaction ends. SQLite needs none, since it has one writer at a time.

    Unlike row locks, these queue fairly, so a stream of shared holders cannot starve an exclusive waiter.
    """
    if (connection := db.connection()).dialect.name == "postgresql":
        connection.execute(_SHARED if shared else _EXCLUSIVE, {"name": name})


def plan_for_growth(db: Session) -> None:
    """Have PostgreSQL use indexes in this transaction, even on a table that was small when it was last analysed.

    It keeps the plans of foreign key checks. One that scans a small table gets slower with each row that a burst of
    inserts adds, until autovacuum notices.
    """
    if (connection := db.connection()).dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL enable_seqscan = off")


def upsert(db: Session, table: type[Base], on_conflict: Callable[[Upsert], Insert]) -> Insert:
    """Return the INSERT that `on_conflict` completes. It is built once, since building costs more than running it."""
    return _built(db.get_bind().dialect.name, table.__table__, on_conflict)


@cache
def _built(dialect: str, table: Any, on_conflict: Callable[[Upsert], Insert]) -> Insert:
    return on_conflict(sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table))


def among(column: QueryableAttribute[Any], name: str) -> ColumnElement[bool]:
    """Build `column IN (...)`, with the whole list as the one parameter `name`.

    SQLAlchemy's own form takes 10 ms to spell out a thousand values.
    """
    values = _Elements(bindparam(name, type_=JSON)).table_valued("value")
    return column.in_(select(cast(values.c.value, column.type)))


def rows_in(*columns: ColumnElement[Any] | QueryableAttribute[Any]) -> ColumnElement[bool]:
    """Build `(columns) IN (rows)`, to be run with `rows_parameters`.

    SQLite answers that form by scanning the table. A test of each column alone lets it use their index.
    """
    each_alone = (column.in_(bindparam(f"column_{number}")) for number, column in enumerate(columns))
    return and_(*each_alone, tuple_(*columns).in_(bindparam("rows")))


def rows_parameters(rows: Sequence[tuple[Any, ...]]) -> dict[str, Any]:
    columns = {f"column_{number}": list(set(values)) for number, values in enumerate(zip(*rows, strict=True))}
    return columns | {"rows": rows}


class _Elements(FunctionElement[Any]):
    name, inherit_cache = "elements", True


@compiles(_Elements)
def _elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    function = "json_each" if compiler.dialect.name == "sqlite" else "json_array_elements_text"
    return f"{function}({compiler.process(element.clauses, **options)})"
