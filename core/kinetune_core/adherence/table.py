from datetime import date

from sqlalchemy.orm import Mapped

from kinetune_core.db.columns import Base, Created, Key, PublicId, belongs_to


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

    def applies_on(self, day: date) -> bool:
        return self.starts_on <= day <= (self.ends_on or day)
