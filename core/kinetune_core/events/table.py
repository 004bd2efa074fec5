from datetime import datetime

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key, PublicId, belongs_to


class Feed(Base):
    """The count of a cohort's events. It outlasts them, so a cursor stays valid after a quiet month, or in a copy."""

    __tablename__ = "feeds"

    cohort_key: Mapped[int] = belongs_to("cohorts.key", primary_key=True)
    last_number: Mapped[int] = mapped_column(BigInteger)


class Event(Base):
    __tablename__ = "events"

    cohort_key: Mapped[int] = belongs_to("cohorts.key", primary_key=True)
    #: Its place in its cohort's feed, which is the order in which the events committed.
    number: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    id: Mapped[PublicId]
    type: Mapped[str]
    at: Mapped[Created] = mapped_column(index=True)
    person_key: Mapped[int | None] = belongs_to("people.key", index=True)
    person: Mapped[str | None]
    recording: Mapped[str | None]
    model_version: Mapped[int | None]


class Webhook(Base):
    """An address that is sent its cohort's feed, in order."""

    __tablename__ = "webhooks"
    __table_args__ = KEYS_NEVER_REUSED

    key: Mapped[Key]
    id: Mapped[PublicId]
    cohort_key: Mapped[int] = belongs_to("cohorts.key", index=True)
    url: Mapped[str]
    #: `None` stands for every type.
    types: Mapped[list[str] | None]
    #: Signing needs the secret itself, so it cannot be kept as a hash.
    secret: Mapped[str]
    created_at: Mapped[Created]
    #: The number of the last event that it is done with.
    position: Mapped[int] = mapped_column(BigInteger)
    #: No worker takes it before then: another is sending to it, or its last try failed.
    due_at: Mapped[datetime]
    failures: Mapped[int] = mapped_column(default=0)
    last_error: Mapped[str | None]

    cohort: Mapped[Cohort] = relationship()
