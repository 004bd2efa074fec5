"""Relabelling, dating and deleting a recording."""

from kinetune_core.access.caller import Caller
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings import service as recordings
from kinetune_core.recordings.schemas import RecordingUpdate
from kinetune_core.recordings.table import Recording
from kinetune_core.workflows import consequences
from kinetune_core.workflows.unit_of_work import UnitOfWork


def update_recording(
    work: UnitOfWork, caller: Caller, ref: PersonRef, recording_id: str, request: RecordingUpdate
) -> Recording:
    person = people.lock(work.db, ref)
    recording = recordings.get(work.db, caller, person, recording_id)
    if "activity" in request.model_fields_set and request.activity != recording.activity:
        recordings.label(person, recording, request.activity)
        consequences.recording_relabelled(work, person, recording)
    if request.started_at:
        recordings.fix_date(person, recording, request.started_at)
        consequences.recording_dated(work, person, recording)
    return recording


def delete_recording(work: UnitOfWork, caller: Caller, ref: PersonRef, recording_id: str) -> None:
    person = people.lock(work.db, ref, "exclusive")
    recording = recordings.get(work.db, caller, person, recording_id)
    work.db.delete(recording)
    consequences.recording_deleted(work, person, recording)
