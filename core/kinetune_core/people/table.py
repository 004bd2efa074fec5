from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.cohorts.table import Cohort
from kinetune_core.columns import KEYS_NEVER_REUSED, Base, Created, Key, belongs_to


class Person(Base):
    __tablename__ = "people"
    __table_args__ = (
        UniqueConstraint("cohort_key", "id"),
        Index(None, "cohort_key", "key"),
        KEYS_NEVER_REUSED,
    )

    key: Mapped[Key]
    cohort_key: Mapped[int] = belongs_to("cohorts.key")
    id: Mapped[str]
    #: What they do at present. `None` stands for whatever they have support for.
    activities: Mapped[list[str] | None]
    share_for_training: Mapped[bool]
    enrolment_open: Mapped[bool]
    time_zone: Mapped[str]
    support_revision: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Created]

    cohort: Mapped[Cohort] = relationship()
