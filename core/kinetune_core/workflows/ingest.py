"""Taking in uploads."""

from collections.abc import Sequence
from typing import NamedTuple

from anyio import to_thread

from kinetune_core.audit.schemas import AuditEvent
from kinetune_core.cohorts import service as cohorts
from kinetune_core.db.statements import plan_for_growth
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings import uploads
from kinetune_core.recordings.schemas import StoredRecording, Upload
from kinetune_core.workflows import consequences
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.group_commit import GroupCommit
from kinetune_core.workflows.unit_of_work import UnitOfWork
from kinetune_ml import Layout

#: An upload of more values than this commits alone, so that it holds up no others.
_MAX_GROUPED_VALUES = 50_000


def store_uploads(work: UnitOfWork, batch: Sequence[tuple[PersonRef, Upload]]) -> list[StoredRecording]:
    """Lock the uploads' people, store the uploads, queue the jobs that follow, and return each upload's reply."""
    locked = people.lock_all(work.db, [ref for ref, _ in batch])
    stored = uploads.store_all(work.db, [(person, upload) for person, (_, upload) in zip(locked, batch, strict=True)])
    consequences.uploads_stored(work, stored)
    return [each.view() for each in stored]


class _Request(NamedTuple):
    person: PersonRef
    upload: Upload
    audit_event: AuditEvent | None


class Ingest:
    """Stores the uploads of an event loop's requests. Small ones that arrive together share a transaction."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._group_commit = GroupCommit(self._commit)

    async def layout(self, cohort_id: str) -> Layout:
        """Return the layout that a cohort's uploads are read into."""

        def load_layout() -> Layout:
            with self._backend.database.read() as db:
                return cohorts.get(db, cohort_id).layout

        return await self._backend.caches.layouts.get(cohort_id, load_layout)

    async def store(self, person: PersonRef, upload: Upload, audit_event: AuditEvent | None) -> StoredRecording:
        """Return once the upload is committed."""
        # A device's session uploads are frequent, and each leaves a recording as evidence. So they are not audited in
        # this transaction, but buffered and merged like reads.
        is_routine = upload.is_from_device and upload.purpose == "session"
        request = _Request(person, upload, None if is_routine else audit_event)
        if upload.reading.signal.samples.size <= _MAX_GROUPED_VALUES:
            return await self._group_commit.write(request)
        [stored] = await to_thread.run_sync(self._commit, [request])
        return stored

    def _commit(self, batch: list[_Request]) -> list[StoredRecording]:
        with self._backend.unit_of_work(*(each.audit_event for each in batch)) as work:
            plan_for_growth(work.db)
            return store_uploads(work, [(each.person, each.upload) for each in batch])
