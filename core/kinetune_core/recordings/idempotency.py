"""Idempotency keys: telling a retry from a new upload."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from kinetune_core.db.statements import rows_in, rows_parameters
from kinetune_core.errors import Conflict
from kinetune_core.people.table import Person
from kinetune_core.recordings.schemas import Upload
from kinetune_core.recordings.table import IdempotencyRecord, Recording

_INSERT = insert(IdempotencyRecord)
_BY_KEY = select(
    IdempotencyRecord.person_key,
    IdempotencyRecord.idempotency_key,
    IdempotencyRecord.request_digest,
    IdempotencyRecord.recording_key,
).where(rows_in(IdempotencyRecord.person_key, IdempotencyRecord.idempotency_key))


class _FirstTry(NamedTuple):
    request_digest: str | None
    recording: Recording | None


class IdempotencyRecords:
    """The idempotency records of a batch of uploads, read in one statement and written in one.

    The caller holds the people's locks.
    """

    def __init__(self, db: Session, uploads: Iterable[tuple[Person, Upload]]) -> None:
        self._db = db
        self._first_tries: dict[tuple[int, str | None], _FirstTry] = {}
        self._new: list[tuple[Upload, Recording]] = []
        if names := [(person.key, each.idempotency_key) for person, each in uploads if each.idempotency_key]:
            for person_key, key, digest, recording_key in db.connection().execute(_BY_KEY, rows_parameters(names)):
                recording = db.get(Recording, recording_key) if recording_key else None
                self._first_tries[person_key, key] = _FirstTry(digest, recording)

    def first_try(self, person: Person, upload: Upload) -> Recording | None:
        """Return what the upload stored when it was first sent, if this is a retry."""
        if (earlier := self._first_tries.get((person.key, upload.idempotency_key))) is None:
            return None
        if earlier.request_digest != upload.request_digest:
            raise Conflict(
                "idempotency_key_reused", "This Idempotency-Key was used for another request. Use a new key for each."
            )
        if earlier.recording is None:
            raise Conflict("recording_deleted", "This upload was stored, and has since been deleted. Discard it.")
        return earlier.recording

    def add(self, upload: Upload, recording: Recording) -> None:
        if upload.idempotency_key:
            self._first_tries[recording.person_key, upload.idempotency_key] = _FirstTry(
                upload.request_digest, recording
            )
            self._new.append((upload, recording))

    def write(self) -> None:
        """Insert the new records. The recordings must have their keys by now."""
        rows = [
            {
                "person_key": recording.person_key,
                "idempotency_key": upload.idempotency_key,
                "request_digest": upload.request_digest,
                "recording_key": recording.key,
            }
            for upload, recording in self._new
        ]
        if rows:
            self._db.connection().execute(_INSERT, rows)
