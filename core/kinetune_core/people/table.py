from datetime import date, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key, PublicId, TypedJson, belongs_to, now
from kinetune_core.people.schemas import PersonRef
from kinetune_ml import Kind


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
    #: Names them in the ledger of removals, and tells nothing about them.
    uid: Mapped[PublicId]
    #: What they do at present. `None` stands for whatever they have support for.
    activities: Mapped[list[str] | None]
    #: The kinds of exercise that a clinician has set, by activity. The others are found from the support.
    kinds: Mapped[dict[str, Kind]] = mapped_column(TypedJson(dict[str, Kind]), default=dict, server_default="{}")
    share_for_training: Mapped[bool]
    enrolment_open: Mapped[bool]
    time_zone: Mapped[str]
    support_revision: Mapped[int] = mapped_column(default=0)
    #: The last support revision for which the feed has said that they are ready.
    ready_revision: Mapped[int] = mapped_column(default=0, server_default="0", deferred=True)
    created_at: Mapped[Created]
    #: They are out of everyone's reach, and their rows are being deleted.
    is_erased: Mapped[bool] = mapped_column(default=False, server_default=false(), index=True)

    cohort: Mapped[Cohort] = relationship()

    @classmethod
    def is_member_of(cls, cohort_key: int) -> ColumnElement[bool]:
        return (cls.cohort_key == cohort_key) & ~cls.is_erased

    @property
    def ref(self) -> PersonRef:
        return PersonRef(self.cohort.id, self.id, self.key)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def today(self) -> date:
        return now().astimezone(self.zone).date()


class ActivityPeriod(Base):
    """What a person's `activities` were, until they were changed."""

    __tablename__ = "activity_periods"

    key: Mapped[Key]
    person_key: Mapped[int] = belongs_to("people.key", index=True)
    activities: Mapped[list[str]]
    ended_at: Mapped[datetime]
