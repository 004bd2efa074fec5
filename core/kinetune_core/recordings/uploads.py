"""Storing an upload: once, however often it is sent, and joined to its session if it names one."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from kinetune_core.analyses import service as analyses
from kinetune_core.errors import Conflict, Forbidden
from kinetune_core.recordings import dating, joining, service, warnings
from kinetune_core.recordings.schemas import RecordingView, StoredRecording, Upload
from kinetune_core.recordings.table import MOST_GAPS_SHOWN
from kinetune_core.tables import Person, Receipt, Recording
from kinetune_core.tokens.caller import Caller
from kinetune_ml import MotionSensor
from kinetune_ml.reading import Reading
from kinetune_ml.reading.dates import from_epoch
from kinetune_ml.resampling import gaps_in
from kinetune_ml.windows import too_short

#: A session that is still arriving is analysed again after a pause of this share of its length, so that a long one,
#: sent a window at a time, takes a fixed share of a worker.
_PAUSE_SHARE, _LEAST_PAUSE_S = 1 / 500, 0.5


def store(db: Session, caller: Caller, person: Person, upload: Upload) -> StoredRecording:
    return store_all(db, [(caller, person, upload)])[0]


def store_all(db: Session, uploads: Sequence[tuple[Caller, Person, Upload]]) -> list[StoredRecording]:
    """Store uploads for locked people, or answer a retry with what its first try stored.

    However many they are, this takes the same few statements.
    """
    receipts = _found(
        db, Receipt, "idempotency_key", [(person.key, each.idempotency_key) for _, person, each in uploads]
    )
    sessions = _found(db, Recording, "session", [(person.key, each.session) for _, person, each in uploads])
    stored, pauses_s = [], {}
    for caller, person, upload in uploads:
        if receipt := receipts.get((person.key, upload.idempotency_key)):
            stored.append((_earlier_try(receipt, upload), person.support_revision, upload))
            continue
        if caller.is_device and upload.purpose == "support" and not person.enrolment_open:
            raise Forbidden("enrolment_closed", "Enrolment is closed. A clinician can open it.")
        earlier = sessions.get((person.key, upload.session))
        recording, has_grown = _add(db, person, upload, earlier)
        if upload.session:
            sessions[person.key, upload.session] = recording
        if upload.idempotency_key:
            names = {"idempotency_key": upload.idempotency_key, "request_digest": upload.request_digest}
            receipts[person.key, upload.idempotency_key] = Receipt(person_key=person.key, recording=recording, **names)
            db.add(receipts[person.key, upload.idempotency_key])
        if has_grown and recording.purpose == "session" and recording.windows:
            pause_s = recording.duration_s * _PAUSE_SHARE if earlier else 0
            pauses_s[person, recording] = pause_s if pause_s > _LEAST_PAUSE_S else 0
        stored.append((recording, person.support_revision, upload))
    db.flush()
    analyses.request_all(db, pauses_s)
    return [
        StoredRecording.model_validate(
            {name: getattr(recording, name) for name in RecordingView.model_fields}
            | {"support_revision": revision, "understood": understood(upload.reading)}
        )
        for recording, revision, upload in stored
    ]


def understood(reading: Reading) -> dict[str, Any]:
    """An `Understood`, as plain values."""
    signal, sensor, gaps = reading.signal, reading.sensor, []
    if (times := signal.timestamps) is not None:
        rows = gaps_in(times, sensor)[:MOST_GAPS_SHOWN].tolist()
        gaps = [{"start_s": round(float(times[row - 1]), 3), "end_s": round(float(times[row]), 3)} for row in rows]
    groups = sensor.groups if isinstance(sensor, MotionSensor) else ()
    units = {group.is_gyroscope: unit for group, unit in zip(groups, reading.units, strict=False)}
    return {
        "columns": reading.columns,
        "units": units.get(False),
        "gyro_units": units.get(True),
        "platform": reading.platform,
        "rate_hz": round(signal.rate_hz, 3),
        "gaps": gaps,
        "skipped_rows": reading.skipped_rows,
    }


def _add(db: Session, person: Person, upload: Upload, earlier: Recording | None) -> tuple[Recording, bool]:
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
    chunks = joining.add(db, recording, reading.signal, joining.offset_s(recording, date_s, clock_s), layout)
    if not recording.windows and not upload.session:
        raise too_short(recording.duration_s, layout)
    started_at, status = dating.judged(dates, person.time_zone)
    is_earliest = started_at and (recording.started_at is None or started_at < recording.started_at)
    if chunks and not recording.date_is_fixed and (is_earliest or recording.date_status == "missing"):
        recording.started_at, recording.date_status = started_at, status
    if chunks:
        recording.warnings = sorted({*recording.warnings, *warnings.of_reading(reading)})
        db.add_all([recording, *chunks])
        service.support_changed(db, person, recording)
    return recording, bool(chunks)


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


def _found(
    db: Session, table: Any, column: str, names: list[tuple[int, str | None]]
) -> dict[tuple[int, str | None], Any]:
    """Rows by their person's key and their own name."""
    if not (wanted := [each for each in names if each[1]]):
        return {}
    rows = db.scalars(select(table).where(tuple_(table.person_key, getattr(table, column)).in_(wanted)))
    return {(row.person_key, getattr(row, column)): row for row in rows}


def _earlier_try(receipt: Receipt, upload: Upload) -> Recording:
    if receipt.request_digest != upload.request_digest:
        raise Conflict(
            "idempotency_key_reused", "This Idempotency-Key was used for another request. Use a new key for each."
        )
    if receipt.recording is None:
        raise Conflict("recording_deleted", "This upload was stored, and has since been deleted. Discard it.")
    return receipt.recording
