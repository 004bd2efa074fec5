"""Storing an upload: once, however often it is sent, and joined to its session if it names one."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, tuple_
from sqlalchemy.orm import Session

from kinetune_core.access.caller import Caller
from kinetune_core.errors import Conflict, Forbidden
from kinetune_core.jobs import service as jobs
from kinetune_core.jobs.schemas import Subject
from kinetune_core.people.table import Person
from kinetune_core.recordings import dating, joining, service, warnings
from kinetune_core.recordings.chunks import ChunkWriter
from kinetune_core.recordings.idempotency import Receipts
from kinetune_core.recordings.parse_report import understood
from kinetune_core.recordings.schemas import RecordingView, StoredRecording, Upload
from kinetune_core.recordings.table import Recording
from kinetune_ml.reading import Reading
from kinetune_ml.reading.dates import from_epoch
from kinetune_ml.signals.windows import too_short

#: A session that is still arriving is analysed again after a pause of this share of its length, so that a long one,
#: sent a window at a time, takes a fixed share of a worker.
_PAUSE_SHARE, _LEAST_PAUSE_S = 1 / 500, 0.5
_SHOWN = tuple(RecordingView.model_fields)
_SESSIONS = select(Recording).where(tuple_(Recording.person_key, Recording.session).in_(bindparam("names")))


def store(db: Session, caller: Caller, person: Person, upload: Upload) -> StoredRecording:
    return store_all(db, [(caller, person, upload)])[0]


def store_all(db: Session, uploads: Sequence[tuple[Caller, Person, Upload]]) -> list[StoredRecording]:
    """Store uploads for locked people, or answer a retry with what its first try stored.

    However many they are, this takes the same few statements.
    """
    chunks, receipts = ChunkWriter(db), Receipts(db, ((person, upload) for _, person, upload in uploads))
    sessions = _begun(db, uploads)
    stored, pauses_s = [], {}
    for caller, person, upload in uploads:
        if (recording := receipts.earlier_try(person, upload)) is None:
            if caller.is_device and upload.purpose == "support" and not person.enrolment_open:
                raise Forbidden("enrolment_closed", "Enrolment is closed. A clinician can open it.")
            earlier = sessions.get((person.key, upload.session))
            recording, has_grown = _add(db, chunks, person, upload, earlier)
            receipts.issue(upload, recording)
            if upload.session:
                sessions[person.key, upload.session] = recording
            if has_grown and recording.purpose == "session" and recording.is_long_enough:
                pauses_s[person, recording] = _pause_s(recording) if earlier else 0
        stored.append((recording, person.support_revision, upload.reading))
    chunks.write()
    receipts.write()
    due = {Subject(person.cohort_key, person.key, each.key): pause_s for (person, each), pause_s in pauses_s.items()}
    jobs.request_later(db, "analyse", due)
    return [_view(*each) for each in stored]


def _begun(db: Session, uploads: Sequence[tuple[Caller, Person, Upload]]) -> dict[tuple[int, str | None], Recording]:
    """The recordings that the uploads may join, by their person's key and their own."""
    if not (names := [(person.key, upload.session) for _, person, upload in uploads if upload.session]):
        return {}
    return {(each.person_key, each.session): each for each in db.scalars(_SESSIONS, {"names": names})}


def _pause_s(session: Recording) -> float:
    pause_s = session.duration_s * _PAUSE_SHARE
    return pause_s if pause_s > _LEAST_PAUSE_S else 0


def _view(recording: Recording, support_revision: int, reading: Reading) -> StoredRecording:
    fields = {name: getattr(recording, name) for name in _SHOWN}
    return StoredRecording.model_validate(
        fields | {"support_revision": support_revision, "understood": understood(reading)}
    )


def _add(
    db: Session, chunks: ChunkWriter, person: Person, upload: Upload, earlier: Recording | None
) -> tuple[Recording, bool]:
    """The recording that an upload begins or joins, and whether that gained any samples."""
    reading, layout = upload.reading, person.cohort.layout
    dates = dating.claimed(reading)
    date_s = dating.in_zone(dates[0], person.time_zone).timestamp() if dates else None
    clock_s: float | None = reading.signal.clock_s
    if from_epoch(reading.signal.clock_s):
        date_s, clock_s = clock_s, None

    recording = earlier or _empty(person, upload, date_s, clock_s)
    recording.require_signal()
    if upload.activity not in (None, recording.activity):
        raise Conflict("session_conflict", "The session was begun under another activity. Give it a key of its own.")
    has_grown = joining.add(chunks, recording, reading.signal, joining.offset_s(recording, date_s, clock_s), layout)
    # Labelled recordings are learnt from by the window. A session is analysed across its stalls.
    is_usable = recording.is_long_enough if upload.purpose == "session" else recording.windows > 0
    if not is_usable and not upload.session:
        raise too_short(recording.duration_s, layout)
    started_at, status = dating.judged(dates, person.time_zone)
    is_earliest = started_at and (recording.started_at is None or started_at < recording.started_at)
    if has_grown and not recording.date_is_fixed and (is_earliest or recording.date_status == "missing"):
        recording.started_at, recording.date_status = started_at, status
    if has_grown:
        recording.warnings = sorted({*recording.warnings, *warnings.of_reading(reading)})
        db.add(recording)
        service.support_changed(db, person, recording)
    return recording, has_grown


def _empty(person: Person, upload: Upload, date_s: float | None, clock_s: float | None) -> Recording:
    recording = Recording(
        person_key=person.key,
        purpose=upload.purpose,
        session=upload.session,
        date_status="missing",
        warnings=[],
        sample_count=0,
        rate_hz=upload.reading.signal.rate_hz,
        is_even=True,
        anchor_date_s=date_s,
        anchor_clock_s=clock_s,
        packed_stretches=b"",
    )
    service.label(person, recording, upload.activity)
    return recording
