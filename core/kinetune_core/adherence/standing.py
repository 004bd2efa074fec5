"""Each person's last four weeks in brief, which are stored so that the patient list need not read their sessions."""

from datetime import date

from sqlalchemy.orm import Session

from kinetune_core.adherence import patient_list, prescriptions, report
from kinetune_core.adherence.report import DAY, WEEK
from kinetune_core.adherence.schemas import AdherenceDay, Concern, MovedDay, RecentWeeks
from kinetune_core.adherence.table import StoredStanding
from kinetune_core.models import support_sets
from kinetune_core.people.table import Person


def refresh(db: Session, person: Person) -> set[Concern]:
    """Recompute and store a person's standing, and return the concerns that are new. The caller holds their lock.

    The patient list needs no timer to call this: as time passes, it only ignores the older days.
    """
    today = person.today
    # A phone's clock may be up to a day ahead.
    days = report.judged_days(db, person, today - 4 * WEEK, today + DAY)
    asked = [each.frequency for each in prescriptions.between(db, person, today - WEEK, date.max)]
    recent = RecentWeeks(
        asked=asked,
        done=report.days_done(day for day in days if day.date >= today - WEEK),
        moved=[moved for day in days if (moved := _moved(day)).recognised_s or moved.unknown_s],
    )
    prescribed = {each.activity for each in asked if each.last_day >= today.toordinal()}
    is_enrolled = support_sets.is_complete(db, person, prescribed)
    stored = db.merge(StoredStanding(person_key=person.key, is_enrolled=is_enrolled, recent=recent))
    db.flush()
    [judged] = patient_list.of_people(db, Person.key == person.key)
    raised = set(judged.concerns).difference(stored.concerns)
    stored.concerns = judged.concerns
    return raised


def _moved(day: AdherenceDay) -> MovedDay:
    """Return a day's seconds of recognised and unrecognised movement. Unsure sets count as unrecognised."""
    unsure_s = sum(each.seconds for each in day.unsure)
    return MovedDay(day.date.toordinal(), round(day.recognised_s), round(day.unknown_s + unsure_s))
