"""The people, recordings and corrected sets that a cohort may train on."""

from collections import defaultdict
from collections.abc import Iterable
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
from kinetune_core.models.table import ModelVersion, TrainedOn, TrainingSource
from kinetune_core.people.table import Person
from kinetune_core.recordings.table import Recording
from kinetune_core.recordings.windows import labelled
from kinetune_core.sessions import labels
from kinetune_core.sessions.table import Correction

#: The longest that a training is expected to take.
_MAX_TRAINING_TIME = timedelta(hours=12)


class _Source(NamedTuple):
    """A labelled recording or a correction, by id, and the activity that it gives its signal."""

    id: str
    recording_id: str
    activity: str

    @classmethod
    def of(cls, correction: Correction) -> "_Source":
        return cls(correction.id, correction.recording.id, str(correction.activity))


def usable(cohort_key: int) -> Select[Recording]:
    """Select training recordings, and the other labelled ones of people who have agreed to share them.

    A session that has been corrected is left out: its corrections say more exactly what was done in it.
    """
    is_corrected = exists().where(Correction.recording_key == Recording.key)
    return (
        select(Recording)
        .join(Person)
        .where(Person.is_member_of(cohort_key), Recording.activity.is_not(None), Recording.windows > 0)
        .where(~Recording.signal_removed, ~is_corrected)
        .where(or_(Recording.purpose == "training", Person.share_for_training))
    )


def corrected_sets(db: Session, cohort: Cohort, *conditions: ColumnElement[bool]) -> list[Correction]:
    """Return the corrections that name an exercise and hold a window, of people who share them. Oldest first."""
    query = (
        labels.in_force()
        .join(Person)
        .where(Person.is_member_of(cohort.key), Person.share_for_training)
        .where(Correction.activity.in_(cohort.activities), *conditions)
        .order_by(Correction.key)
    )
    layout = cohort.layout
    return [each for each in db.scalars(query) if labels.has_window(each, layout)]


def require_two_activities(db: Session, cohort: Cohort) -> None:
    activities = set(db.scalars(usable(cohort.key).with_only_columns(Recording.activity).distinct().limit(2)))
    if len(activities) < 2:
        activities.update(each.activity for each in corrected_sets(db, cohort))
    if len(activities) < 2:
        raise Conflict(
            "too_little_data",
            "Training needs recordings of two or more activities. Upload them with purpose=training, "
            "or record people's consent with share_for_training.",
        )


def _outlasts_training(cohort: Cohort, holds_signals: bool) -> ColumnElement[bool]:
    """Return a SQL condition that leaves out the sessions whose retention time is nearly up.

    Deleting one during the training would restart the training. A version that holds signals is withdrawn when one is
    deleted, so it takes only the sessions with at least half of their retention time left.
    """
    if not cohort.keep_signal_days:
        return true()
    kept_for = timedelta(days=cohort.keep_signal_days)
    needed_for = max(_MAX_TRAINING_TIME, kept_for / 2) if holds_signals else _MAX_TRAINING_TIME
    return or_(Recording.purpose != "session", Recording.received_at > now() - kept_for + needed_for)


class TrainingData:
    """The labelled signal that is usable at one moment. People are named by their keys, and read one at a time."""

    def __init__(self, database: Database, cohort: Cohort, *, holds_signals: bool = False) -> None:
        self._database, self._cohort = database, cohort
        with database.read() as db:
            self._sources = self._usable_now(db, _outlasts_training(cohort, holds_signals))
        activities_of = {person: [source.activity for source in own] for person, own in self._sources.items()}
        self.population = ml.Population(cohort.layout, activities_of, self._load)

    def reserved(self) -> tuple[str, ...]:
        """Return the people held out for comparing versions: about a fifth, chosen by a hash so that no one moves."""
        return tuple(person for person in self.population.people if sha256(person.encode()).digest()[0] % 5 == 0)

    def require_unchanged(self, db: Session) -> None:
        """Raise `Outdated` if any of it has since been deleted, relabelled or withdrawn."""
        current = self._usable_now(db)
        if any(not own <= current[person] for person, own in self._sources.items()):
            raise Outdated

    def record_use(self, db: Session, version: ModelVersion, people: Iterable[str]) -> None:
        """Note that a version was trained on these people, and on which of their recordings and corrections."""
        for person in people:
            keys = {"version_key": version.key, "person_key": int(person)}
            db.add(TrainedOn(**keys))
            for source in self._sources[person]:
                db.add(TrainingSource(**keys, source_id=source.id, recording_id=source.recording_id))

    def _usable_now(self, db: Session, *conditions: ColumnElement[bool]) -> dict[str, set[_Source]]:
        columns = usable(self._cohort.key).with_only_columns(Recording.person_key, Recording.id, Recording.activity)
        sources: dict[str, set[_Source]] = defaultdict(set)
        for person_key, recording_id, activity in db.execute(columns.where(*conditions)):
            sources[str(person_key)].add(_Source(recording_id, recording_id, str(activity)))
        for correction in corrected_sets(db, self._cohort, *conditions):
            sources[str(correction.recording.person_key)].add(_Source.of(correction))
        return sources

    def _load(self, person: str) -> ml.LabelledWindows:
        expected = self._sources[person]
        is_theirs = Recording.person_key == int(person)
        ids = [source.id for source in expected]
        with self._database.read() as db:
            whole = labelled(db, usable(self._cohort.key).where(is_theirs, Recording.id.in_(ids)))
            found = {_Source(each_id, each_id, each.activity): each for each_id, each in whole.items()}
            for correction in corrected_sets(db, self._cohort, is_theirs):
                source = _Source.of(correction)
                if source in expected and (signal := labels.signal_of(db, correction)):
                    found[source] = ml.Recording(person, source.activity, signal)
        if found.keys() != expected:
            raise Outdated
        return ml.label_windows(found.values(), self._cohort.layout)
