"""The job that analyses a session."""

from dataclasses import asdict
from typing import Any

from sqlalchemy.orm import Session

import kinetune_ml as ml
from kinetune_core.analyses import timeline
from kinetune_core.analyses.table import Analysis, pack_windows
from kinetune_core.columns import now
from kinetune_core.database import upsert
from kinetune_core.errors import NotFound
from kinetune_core.jobs.schemas import Attempt, Commit
from kinetune_core.model_cache import ModelCache
from kinetune_core.people import service as people
from kinetune_core.personal_models.work import build, build_for
from kinetune_core.recordings import excerpts, warnings
from kinetune_core.tables import Recording
from kinetune_ml.reading.conventions import require_gravity


def analyse(models: ModelCache, attempt: Attempt) -> Commit:
    """Uses the support set as it is now, even if the job that stores its model has yet to run.

    A session from before the person's activities changed is analysed for those that they did then.
    """
    ref = attempt.person
    assert ref
    with models.database.read() as db:
        recording = _recording(db, attempt)
        if not recording.windows:
            return lambda _: {"skipped": "The session is shorter than one window."}
        activities_then = people.activities_at(db, people.get(db, ref), recording.started_at)
    if (built := build_for(models, ref, activities_then) if activities_then else build(models, ref)) is None:
        return lambda _: {"skipped": "The person is not enrolled yet."}
    with models.database.read() as db:
        recording = _recording(db, attempt)
        signal, first_s = recording.signal(), min(chunk.first_us for chunk in recording.chunks) / 1e6
    if recording.session:
        # Each of its chunks may have been too short to judge.
        require_gravity(signal, built.model.model.layout.sensor)
    session = ml.analyse(built.model, signal)
    row = built.names() | {
        "job_key": attempt.job_key,
        "packed_windows": pack_windows(session.windows),
        "first_s": first_s,
        "bouts": [asdict(bout) for bout in session.bouts],
        "unknown": session.unknown,
        "warnings": warnings.of_predictions(session.windows),
        "outline": excerpts.outline(signal, 0, recording.duration_s),
        "created_at": now(),
    }

    def commit(db: Session) -> dict[str, Any]:
        person, recording = people.get(db, ref, lock=True), _recording(db, attempt)
        recording.require_signal()
        db.execute(
            upsert(db, Analysis)
            .values(recording_key=recording.key, **row)
            .on_conflict_do_update(
                index_elements=[Analysis.recording_key], set_=row, where=Analysis.job_key <= attempt.job_key
            )
        )
        timeline.summarise(db, person, recording)
        return built.names()

    return commit


def _recording(db: Session, attempt: Attempt) -> Recording:
    if (recording := db.get(Recording, attempt.recording_key)) is None:
        raise NotFound("not_found", "The recording was deleted.")
    return recording
