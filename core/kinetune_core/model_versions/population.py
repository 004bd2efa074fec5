"""The people and recordings that a cohort may train on."""

from collections import defaultdict
from datetime import timedelta
from hashlib import sha256

from sqlalchemy import ColumnElement, Select, or_, select, true
from sqlalchemy.orm import Session

from kinetune_core.columns import now
from kinetune_core.database import Database
from kinetune_core.errors import Conflict
from kinetune_core.jobs.schemas import Outdated
from kinetune_core.recordings.windows import labelled
from kinetune_core.tables import Cohort, Person, Recording
from kinetune_ml import LabelledWindows, Population, label_windows

_LONGEST_TRAINING = timedelta(hours=12)


def usable(cohort_key: int) -> Select[Recording]:
    """Training recordings, and the other labelled ones of people who have agreed to share them."""
    return (
        select(Recording)
        .join(Person)
        .where(Person.cohort_key == cohort_key, Recording.activity.is_not(None), Recording.windows > 0)
        .where(~Recording.signal_removed)
        .where(or_(Recording.purpose == "training", Person.share_for_training))
    )


def require_data(db: Session, cohort: Cohort) -> None:
    activities = usable(cohort.key).with_only_columns(Recording.activity).distinct().limit(2)
    if len(db.scalars(activities).all()) < 2:
        raise Conflict(
            "too_little_data",
            "Training needs recordings of two or more activities. Upload them with purpose=training, "
            "or record people's consent with share_for_training.",
        )


def _will_stay(cohort: Cohort) -> ColumnElement[bool]:
    """A session whose retention time is nearly up would go during a long training, and make it begin again."""
    if not cohort.keep_signal_days:
        return true()
    kept_since = now() - timedelta(days=cohort.keep_signal_days) + _LONGEST_TRAINING
    return or_(Recording.purpose != "session", Recording.received_at > kept_since)


class TrainingData:
    """The recordings usable at one moment. People are named by their keys, and read one at a time."""

    def __init__(self, database: Database, cohort: Cohort) -> None:
        self._database, self._cohort_key, self._layout = database, cohort.key, cohort.layout
        with database.read() as db:
            self._labels = self._usable_now(db, _will_stay(cohort))
        activities_of = {person: own.values() for person, own in self._labels.items()}
        self.population = Population(self._layout, activities_of, self._load)

    def reserved(self) -> tuple[str, ...]:
        """The fifth of the people that is kept for comparing versions. No one ever changes sides."""
        return tuple(person for person in self.population.people if sha256(person.encode()).digest()[0] % 5 == 0)

    def require_unchanged(self, db: Session) -> None:
        current = self._usable_now(db)
        if any(not own.items() <= current[person].items() for person, own in self._labels.items()):
            raise Outdated

    def _usable_now(self, db: Session, *conditions: ColumnElement[bool]) -> dict[str, dict[int, str]]:
        columns = usable(self._cohort_key).with_only_columns(Recording.person_key, Recording.key, Recording.activity)
        labels: dict[str, dict[int, str]] = defaultdict(dict)
        for person_key, key, activity in db.execute(columns.where(*conditions)):
            labels[str(person_key)][key] = str(activity)
        return labels

    def _load(self, person: str) -> LabelledWindows:
        own = self._labels[person]
        with self._database.read() as db:
            query = usable(self._cohort_key).where(Recording.person_key == int(person), Recording.key.in_(own))
            recordings = labelled(db, query).values()
        if [recording.activity for recording in recordings] != [own[key] for key in sorted(own)]:
            raise Outdated
        return label_windows(recordings, self._layout)
