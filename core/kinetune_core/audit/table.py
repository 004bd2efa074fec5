from sqlalchemy import Index
from sqlalchemy.orm import Mapped

from kinetune_core.columns import KEYS_NEVER_REUSED, Base, Created, Key


class AuditEntry(Base):
    """It names things by their ids, and so outlasts them."""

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
