"""The people, recordings and corrected sets that a cohort may train on."""

from collections import defaultdict
from datetime import timedelta
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, exists, or_, select, true
from sqlalchemy.orm import Session

import kinetune_ml as ml
from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.columns import now
from kinetune_core.db.database import Database
from kinetune_core.errors import Conflict
from kinetune_core.jobs.schemas import Outdated
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_core.recordings.windows import labelled
from kinetune_core.sessions import labels as correction_labels
from kinetune_core.sessions.table import Correction

_LONGEST_TRAINING = timedelta(hours=12)


class _Label(NamedTuple):
    """The id of a recording or a correction, and the activity that it gives its signal."""

    id: str
    activity: str


def usable(cohort_key: int) -> Select[Recording]:
    """Training recordings, and the other labelled ones of people who have agreed to share them.

    A session that has been corrected is left out: its corrections say more exactly what was done in it.
    """
    is_corrected = exists().where(Correction.recording_key == Recording.key)
    return (
        select(Recording)
        .join(Person)
        .where(Person.cohort_key == cohort_key, Recording.activity.is_not(None), Recording.windows > 0)
        .where(~Recording.signal_removed, ~is_corrected)
        .where(or_(Recording.purpose == "training", Person.share_for_training))
    )


def corrected_sets(db: Session, cohort: Cohort, *conditions: ColumnElement[bool]) -> list[Correction]:
    """The corrections that name an exercise and hold a window, of people who have agreed to share. Oldest first."""
    query = (
        correction_labels.standing()
        .join(Person)
        .where(Person.cohort_key == cohort.key, Person.share_for_training)
        .where(Correction.activity.in_(cohort.activities), *conditions)
        .order_by(Correction.key)
    )
    layout = cohort.layout
    return [each for each in db.scalars(query) if correction_labels.has_window(each, layout)]


def require_data(db: Session, cohort: Cohort) -> None:
    activities = set(db.scalars(usable(cohort.key).with_only_columns(Recording.activity).distinct().limit(2)))
    if len(activities) < 2:
        activities.update(each.activity for each in corrected_sets(db, cohort))
    if len(activities) < 2:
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
    """The labelled signal usable at one moment. People are named by their keys, and read one at a time."""

    def __init__(self, database: Database, cohort: Cohort) -> None:
        self._database, self._cohort = database, cohort
        with database.read() as db:
            self._labels = self._usable_now(db, _will_stay(cohort))
        activities_of = {person: [label.activity for label in own] for person, own in self._labels.items()}
        self.population = ml.Population(cohort.layout, activities_of, self._load)

    def reserved(self) -> tuple[str, ...]:
        """The fifth of the people that is kept for comparing versions. No one ever changes sides."""
        return tuple(person for person in self.population.people if sha256(person.encode()).digest()[0] % 5 == 0)

    def require_unchanged(self, db: Session) -> None:
        current = self._usable_now(db)
        if any(not own <= current[person] for person, own in self._labels.items()):
            raise Outdated

    def _usable_now(self, db: Session, *conditions: ColumnElement[bool]) -> dict[str, set[_Label]]:
        columns = usable(self._cohort.key).with_only_columns(Recording.person_key, Recording.id, Recording.activity)
        labels: dict[str, set[_Label]] = defaultdict(set)
        for person_key, recording_id, activity in db.execute(columns.where(*conditions)):
            labels[str(person_key)].add(_Label(recording_id, str(activity)))
        for correction in corrected_sets(db, self._cohort, *conditions):
            labels[str(correction.recording.person_key)].add(_Label(correction.id, str(correction.activity)))
        return labels

    def _load(self, person: str) -> ml.LabelledWindows:
        expected = self._labels[person]
        is_theirs = Recording.person_key == int(person)
        ids = [label.id for label in expected]
        with self._database.read() as db:
            whole = labelled(db, usable(self._cohort.key).where(is_theirs, Recording.id.in_(ids)))
            found = {_Label(each_id, each.activity): each for each_id, each in whole.items()}
            for correction in corrected_sets(db, self._cohort, is_theirs):
                label = _Label(correction.id, str(correction.activity))
                if label in expected and (signal := correction_labels.signal_of(db, correction)):
                    found[label] = ml.Recording(person, label.activity, signal)
        if found.keys() != expected:
            raise Outdated
        return ml.label_windows(found.values(), self._cohort.layout)
