"""The job that analyses a session."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import Insert
from sqlalchemy.orm import Session

import kinetune_ml as ml
from kinetune_core.db.columns import now
from kinetune_core.db.statements import Upsert, upsert
from kinetune_core.errors import NotFound
from kinetune_core.jobs.schemas import Attempt, Commit, skipped
from kinetune_core.models import building
from kinetune_core.models.cache import ModelCache
from kinetune_core.people import service as people
from kinetune_core.recordings import excerpts, warnings
from kinetune_core.recordings.table import Recording
from kinetune_core.sessions import teaching, timeline
from kinetune_core.sessions.table import Analysis, pack_windows
from kinetune_ml.reading.conventions import require_gravity


def analyse(models: ModelCache, attempt: Attempt) -> Commit:
    """Uses the support set as it is now, even if the job that stores its model has yet to run.

    A session from before the person's activities changed is analysed for those that they did then.
    """
    ref = attempt.person
    assert ref
    with models.database.read() as db:
        person, recording = people.get(db, ref), _recording(db, attempt)
        if not recording.is_long_enough:
            return skipped("The session is shorter than one window.")
        recipe = building.recipe(db, person, activities=people.activities_at(db, person, recording.started_at))
        if recipe is None:
            return skipped("The person is not enrolled yet.")
        signal, first_s = recording.signal(), recording.chunks[0].first_us / 1e6
    if recording.session:
        # Each of its chunks may have been too short to judge.
        require_gravity(signal, person.cohort.layout.sensor)
    personal = recipe.build(models)
    unusable = recipe.findings(personal).unusable
    with models.database.read() as db:
        reviewed = teaching.reviewed_sets(db, recording, personal.activities)
    session = ml.analyse(personal.taught(reviewed) if reviewed else personal, signal)
    # The enrolment does not show what an unusable exercise looks like, so only a clinician can credit it.
    credited = [bout for bout in session.bouts if bout.activity not in unusable]
    unsure = session.unsure + [bout for bout in session.bouts if bout.activity in unusable]
    predictions = session.windows if recording.windows else None
    doubts = warnings.of_predictions(predictions) if predictions else []
    row = recipe.names() | {
        "job_key": attempt.job_key,
        "packed_windows": pack_windows(predictions) if predictions else b"",
        "first_s": first_s,
        "bouts": [asdict(bout) for bout in credited],
        "unsure": [asdict(bout) for bout in sorted(unsure, key=lambda bout: bout.start_s)],
        "unknown": session.unknown,
        "missing_s": round(session.missing_s, 2),
        "warnings": [*doubts, "patchy"] if session.is_patchy else doubts,
        "outline": excerpts.outline(signal, 0, recording.duration_s),
        "created_at": now(),
    }

    def commit(db: Session) -> dict[str, Any]:
        person, recording = people.get(db, ref, lock=True), _recording(db, attempt)
        recording.require_signal()
        db.execute(upsert(db, Analysis, _unless_newer), row | {"recording_key": recording.key})
        timeline.summarise(db, person, recording)
        return recipe.names()

    return commit


def _unless_newer(new: Upsert) -> Insert:
    is_older = Analysis.job_key <= new.excluded.job_key
    return new.on_conflict_do_update(index_elements=[Analysis.recording_key], set_=dict(new.excluded), where=is_older)


def _recording(db: Session, attempt: Attempt) -> Recording:
    if (recording := db.get(Recording, attempt.recording_key)) is None:
        raise NotFound("not_found", "The recording was deleted.")
    return recording
