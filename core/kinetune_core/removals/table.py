from sqlalchemy.orm import Mapped

from kinetune_core.columns import KEYS_NEVER_REUSED, Base, Created, Key


class Removal(Base):
    __tablename__ = "removals"
    __table_args__ = KEYS_NEVER_REUSED

    key: Mapped[Key]
    at: Mapped[Created]
    #: `erased`, with a person's `uid` as the subject; or `revoked`, with a token's id. Both are random.
    removal: Mapped[str]
    subject: Mapped[str]
