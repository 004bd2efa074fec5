"""The declarative base, and the column types that behave alike on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from secrets import token_hex
from typing import Annotated, Any, ClassVar

from pydantic import JsonValue, TypeAdapter
from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, MappedColumn, mapped_column

# Only INTEGER primary keys count up by themselves on SQLite, where they have 64 bits already.
KeyType = BigInteger().with_variant(Integer, "sqlite")


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite drops time zones, so times go in as UTC and come out marked so."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class TypedJson(TypeDecorator[Any]):
    """A JSON column that holds values of one type, and gives them back as that type."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, value_type: Any) -> None:
        super().__init__()
        self.value_type = value_type
        self._adapter = TypeAdapter(value_type)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.dump_python(value, mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value)


Key = Annotated[int, mapped_column(KeyType, primary_key=True)]
PublicId = Annotated[str, mapped_column(unique=True, default=lambda: token_hex(16))]
Created = Annotated[datetime, mapped_column(default=now)]

#: Without this SQLite hands a deleted row's key out again, and caches go by key.
KEYS_NEVER_REUSED = {"sqlite_autoincrement": True}


def belongs_to(column: str, **options: Any) -> MappedColumn[Any]:
    """Declare a foreign key whose row is deleted along with its owner."""
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), **options)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        datetime: UtcDateTime,
        float: Double,
        list[str]: JSON(none_as_null=True),
        dict[str, JsonValue]: JSON(none_as_null=True),
    }
