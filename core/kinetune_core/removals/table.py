from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.columns import KEYS_NEVER_REUSED, Base, Created, Key


class Removal(Base):
    __tablename__ = "removals"
    __table_args__ = KEYS_NEVER_REUSED

    key: Mapped[Key]
    at: Mapped[Created]
    #: `erased` or `unshared`, with a person's `uid` as the subject; `deleted`, with a recording's id; `undone`,
    #: with that of a correction that was shared for training; or `revoked`, with a token's. All are random.
    removal: Mapped[str]
    subject: Mapped[str] = mapped_column(index=True)
