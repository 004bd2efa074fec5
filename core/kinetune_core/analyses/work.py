"""The job that analyses a session."""

from typing import Any

from sqlalchemy.orm import Session

from kinetune_core.analyses.table import Analysis, pack_windows
from kinetune_core.columns import now
from kinetune_core.database import upsert
from kinetune_core.errors import NotFound
from kinetune_core.jobs.schemas import Attempt, Commit
from kinetune_core.model_cache import ModelCache
from kinetune_core.people import service as people
from kinetune_core.personal_models.work import build
from kinetune_core.tables import Recording


def analyse(models: ModelCache, attempt: Attempt) -> Commit:
    """Uses the support set as it is now, even if the job that stores its model has yet to run."""
    ref = attempt.person
    assert ref
    if (built := build(models, ref)) is None:
        return lambda _: {"skipped": "The person is not enrolled yet."}
    with models.database.read() as db:
        recording = _recording(db, attempt)
        if not recording.windows:
            return lambda _: {"skipped": "The session is shorter than one window."}
        signal = recording.signal()
    packed_windows = pack_windows(built.model.predict(signal))

    def commit(db: Session) -> dict[str, Any]:
        people.get(db, ref, lock=True)
        row = built.names() | {
            "job_key": attempt.job_key,
            "packed_windows": packed_windows,
            "created_at": now(),
        }
        db.execute(
            upsert(db, Analysis)
            .values(recording_key=_recording(db, attempt).key, **row)
            .on_conflict_do_update(
                index_elements=[Analysis.recording_key], set_=row, where=Analysis.job_key <= attempt.job_key
            )
        )
        return built.names()

    return commit


def _recording(db: Session, attempt: Attempt) -> Recording:
    if (recording := db.get(Recording, attempt.recording_key)) is None:
        raise NotFound("not_found", "The recording was deleted.")
    return recording
