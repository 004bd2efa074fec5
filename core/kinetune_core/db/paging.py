"""Paging by cursor, which costs the same on every page."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from kinetune_core.fields import Request

Item = TypeVar("Item")


class PageRequest(Request):
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{1,18}$", description="The last page's `next`.")
    limit: int = Field(default=100, ge=1, le=1000)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


def page_of(
    db: Session,
    query: Select[Any],
    key: InstrumentedAttribute[int],
    page: PageRequest,
    view: Callable[[Any], Item],
    newest_first: bool = False,
) -> Page[Item]:
    """Return one page of rows, in the order that they were made or its reverse."""
    if page.cursor:
        query = query.where(key < int(page.cursor) if newest_first else key > int(page.cursor))
    rows = db.scalars(query.order_by(key.desc() if newest_first else key).limit(page.limit + 1)).all()
    shown = rows[: page.limit]
    following = str(getattr(shown[-1], key.key)) if len(rows) > page.limit else None
    return Page(items=[view(row) for row in shown], next=following)
