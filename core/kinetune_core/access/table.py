from datetime import datetime

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key, PublicId, belongs_to
from kinetune_core.people.table import Person
from kinetune_ml.reading import Platform


class Token(Base):
    __tablename__ = "tokens"
    __table_args__ = KEYS_NEVER_REUSED

    key: Mapped[Key]
    id: Mapped[PublicId]
    digest: Mapped[str] = mapped_column(unique=True)
    #: `bearer`; `cookie`, a sign-in to the console; or `code`, which is exchanged once for one of those.
    kind: Mapped[str] = mapped_column(default="bearer")
    #: The token that a sign-in was made with, or that this one renews.
    parent_key: Mapped[int | None] = mapped_column(ForeignKey("tokens.key", ondelete="SET NULL"), index=True)
    role: Mapped[str]
    owner: Mapped[str | None]
    #: A clinician's cohorts.
    cohorts: Mapped[list[str] | None]
    #: A device's person.
    person_key: Mapped[int | None] = belongs_to("people.key", index=True)
    #: A device's sign for gravity, where its requests name none.
    platform: Mapped[Platform | None] = mapped_column(String)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]

    holder: Mapped[Person | None] = relationship(lazy="joined")

    @property
    def cohort(self) -> str | None:
        return self.holder.cohort.id if self.holder else None

    @property
    def person(self) -> str | None:
        return self.holder.id if self.holder else None
