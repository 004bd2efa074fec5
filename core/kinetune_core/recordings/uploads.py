"""Storing an upload: once, however often it is sent, and joined to its session if it names one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from kinetune_core.db.statements import rows_in, rows_parameters
from kinetune_core.errors import Conflict, Forbidden
from kinetune_core.people.table import Person
from kinetune_core.recordings import dating, joining, service, warnings
from kinetune_core.recordings.chunks import ChunkWriter
from kinetune_core.recordings.idempotency import IdempotencyRecords
from kinetune_core.recordings.parse_report import parse_report
from kinetune_core.recordings.schemas import RecordingView, StoredRecording, Upload
from kinetune_core.recordings.table import Recording
from kinetune_ml.reading.dates import from_epoch
from kinetune_ml.signals.windows import too_short_error

_VIEW_FIELDS = tuple(RecordingView.model_fields)
_BY_SESSION_KEY = select(Recording).where(rows_in(Recording.person_key, Recording.session))


@dataclass(frozen=True)
class Stored:
    """What became of one upload."""

    person: Person
    upload: Upload
    recording: Recording
    #: It began the recording.
    is_first: bool = False
    #: It brought samples that the recording lacked. False for a retry.
    has_new_samples: bool = False
    #: It changed the recording's first sample or its date, which the times of its sets count from.
    has_moved_start: bool = False

    def view(self) -> StoredRecording:
        fields = {name: getattr(self.recording, name) for name in _VIEW_FIELDS}
        report = parse_report(self.upload.reading)
        return StoredRecording(**fields, support_revision=self.person.support_revision, understood=report)


def store_all(db: Session, uploads: Sequence[tuple[Person, Upload]]) -> list[Stored]:
    """Store a batch of uploads, and return what became of each. The caller holds the people's locks.

    A retry stores nothing, and gets the recording of its first try. A batch of any size takes the same few statements.
    """
    chunks, idempotency = ChunkWriter(db), IdempotencyRecords(db, uploads)
    sessions = _existing_sessions(db, uploads)
    results = []
    for person, upload in uploads:
        if first_try := idempotency.first_try(person, upload):
            results.append(Stored(person, upload, first_try))
            continue
        if upload.is_from_device and upload.purpose == "support" and not person.enrolment_open:
            raise Forbidden("enrolment_closed", "Enrolment is closed. A clinician can open it.")
        stored = _store(chunks, person, upload, sessions.get((person.key, upload.session)))
        db.add(stored.recording)
        idempotency.add(upload, stored.recording)
        if upload.session:
            sessions[person.key, upload.session] = stored.recording
        results.append(stored)
    chunks.write()
    idempotency.write()
    return results


def _existing_sessions(
    db: Session, uploads: Sequence[tuple[Person, Upload]]
) -> dict[tuple[int, str | None], Recording]:
    """Return the recordings that the uploads may join, by their person's key and their session key."""
    names = [(person.key, upload.session) for person, upload in uploads if upload.session]
    recordings = db.scalars(_BY_SESSION_KEY, rows_parameters(names)) if names else ()
    return {(each.person_key, each.session): each for each in recordings}


def _store(chunks: ChunkWriter, person: Person, upload: Upload, earlier: Recording | None) -> Stored:
    """Add an upload to the `earlier` recording of its session, or else to a new one."""
    reading, layout = upload.reading, person.cohort.layout
    date_s, clock_s = _date_and_clock_s(person, upload)
    recording = earlier or _empty_recording(person, upload, date_s, clock_s)
    recording.require_signal()
    if upload.activity not in (None, recording.activity):
        raise Conflict("session_conflict", "The session was begun under another activity. Give it a key of its own.")
    start_before = (earlier.first_s, earlier.started_at) if earlier else None

    offset_s = joining.offset_s(recording, date_s, clock_s)
    if not joining.add(chunks, recording, reading.signal, offset_s, layout):
        return Stored(person, upload, recording)
    # Support and training recordings need one unbroken window. A session's window may span stalls.
    is_usable = recording.is_long_enough if upload.purpose == "session" else recording.windows > 0
    if not is_usable and not upload.session:
        raise too_short_error(recording.duration_s, layout)
    date = dating.judge(dating.claimed_dates(reading), person.time_zone)
    _update_date(recording, date, earlier_by_s=start_before[0] - recording.first_s if start_before else 0)
    recording.warnings = sorted({*recording.warnings, *warnings.of_reading(reading)})

    has_moved_start = earlier is not None and start_before != (recording.first_s, recording.started_at)
    return Stored(
        person, upload, recording, is_first=earlier is None, has_new_samples=True, has_moved_start=has_moved_start
    )


def _date_and_clock_s(person: Person, upload: Upload) -> tuple[float | None, float | None]:
    """Return an upload's date in seconds since 1970, and its first timestamp on the device's clock.

    If the timestamps count from 1970, they give the date, and the clock is `None`.
    """
    clock_s = upload.reading.signal.clock_s
    if from_epoch(clock_s):
        return clock_s, None
    dates = dating.claimed_dates(upload.reading)
    date_s = dating.in_zone(dates[0], person.time_zone).timestamp() if dates else None
    return date_s, clock_s


def _update_date(recording: Recording, date: dating.JudgedDate, earlier_by_s: float) -> None:
    """Keep `started_at` on the first sample, after an upload that put that `earlier_by_s` before the one it was."""
    if recording.started_at and recording.date_is_fixed:
        if recording.has_time_of_day:
            recording.started_at -= timedelta(seconds=earlier_by_s)
        return
    is_earliest = date.started_at and (recording.started_at is None or date.started_at < recording.started_at)
    if is_earliest or (recording.date_status == "missing" and date.status != "missing"):
        date.apply_to(recording)


def _empty_recording(person: Person, upload: Upload, date_s: float | None, clock_s: float | None) -> Recording:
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
