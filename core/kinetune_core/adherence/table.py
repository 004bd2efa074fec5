from datetime import date

from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.adherence.schemas import Concern, Frequency, RecentWeeks
from kinetune_core.db.columns import Base, Created, Key, PublicId, TypedJson, belongs_to


class Prescription(Base):
    __tablename__ = "prescriptions"

    key: Mapped[Key]
    id: Mapped[PublicId]
    person_key: Mapped[int] = belongs_to("people.key", index=True)
    activity: Mapped[str]
    sets: Mapped[int]
    repetitions: Mapped[int | None]
    seconds: Mapped[int | None]
    days_per_week: Mapped[int]
    #: Days in the person's time zone, both included. One activity's prescriptions never share a day.
    starts_on: Mapped[date]
    ends_on: Mapped[date | None]
    created_at: Mapped[Created]

    @property
    def frequency(self) -> Frequency:
        first_day, last_day = self.starts_on.toordinal(), (self.ends_on or date.max).toordinal()
        return Frequency(self.activity, self.days_per_week, first_day, last_day)


class StoredStanding(Base):
    """What the patient list needs of a person. One who has no row has done nothing yet."""

    __tablename__ = "standings"

    person_key: Mapped[int] = belongs_to("people.key", primary_key=True)
    #: Each exercise that is on their list, or prescribed, has usable support.
    is_enrolled: Mapped[bool]
    recent: Mapped[RecentWeeks] = mapped_column(TypedJson(RecentWeeks))
    #: Those that the feed has announced, and that still applied when they were last judged.
    concerns: Mapped[list[Concern]] = mapped_column(TypedJson(list[Concern]), default=list, server_default="[]")
