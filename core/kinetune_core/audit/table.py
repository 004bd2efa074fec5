from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key


class AuditEntry(Base):
    """One entry in the audit log. It holds ids instead of foreign keys, so it stays when its subject is deleted."""

    __tablename__ = "audit_entries"
    __table_args__ = (Index(None, "person", "key"), Index(None, "cohort", "key"), KEYS_NEVER_REUSED)

    key: Mapped[Key]
    at: Mapped[Created]
    request_id: Mapped[str]
    token_id: Mapped[str | None]
    owner: Mapped[str | None]
    role: Mapped[str]
    action: Mapped[str]
    cohort: Mapped[str | None]
    person: Mapped[str | None]
    subject: Mapped[str | None]


class Removal(Base):
    __tablename__ = "removals"
    __table_args__ = KEYS_NEVER_REUSED

    key: Mapped[Key]
    at: Mapped[Created]
    #: `erased` or `unshared`, with a person's `uid` as the subject; `deleted`, with a recording's id; `undone`,
    #: with that of a correction that was shared for training; or `revoked`, with a token's. All are random.
    removal: Mapped[str]
    subject: Mapped[str] = mapped_column(index=True)
