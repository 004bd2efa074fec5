"""Committing small uploads together. Each waits for its commit, and those that arrive meanwhile share the next."""

import asyncio
from contextvars import Context
from dataclasses import dataclass
from time import monotonic

from sqlalchemy import exc
from starlette.concurrency import run_in_threadpool

from kinetune_core.access.caller import Caller
from kinetune_core.audit.schemas import Act, unrecorded
from kinetune_core.db.database import Database
from kinetune_core.people import service as people
from kinetune_core.people.schemas import PersonRef
from kinetune_core.recordings import uploads
from kinetune_core.recordings.schemas import StoredRecording, Upload

_SMALL_VALUES, _MAX_TOGETHER = 50_000, 200
#: A commit that takes longer is waiting for someone's lock, so another writer starts beside it.
_PATIENCE_S, _MAX_WRITERS = 0.25, 8
#: Turns of the event loop in which replies go out, and a request gets from its socket to here.
_TURNS = 3


@dataclass(frozen=True)
class _Waiting:
    caller: Caller
    ref: PersonRef
    upload: Upload
    acts: list[Act]
    reply: asyncio.Future[StoredRecording]


class UploadWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[_Waiting] = []
        self._writers: set[asyncio.Task[None]] = set()
        self._began_at = 0.0

    async def store(self, caller: Caller, ref: PersonRef, upload: Upload) -> StoredRecording:
        # A device's stream of its own sessions is audited as reads are: each recording is its own record.
        acts = [] if caller.is_device and upload.purpose == "session" else unrecorded.get()
        own = _Waiting(caller, ref, upload, acts, asyncio.get_running_loop().create_future())
        if upload.reading.signal.samples.size > _SMALL_VALUES:
            await self._write([own])
        else:
            self._waiting.append(own)
            is_held_up = monotonic() - self._began_at > _PATIENCE_S and len(self._writers) < _MAX_WRITERS
            if is_held_up or all(each.done() for each in self._writers):
                self._began_at = monotonic()
                self._writers.add(writer := asyncio.create_task(self._write_waiting(), context=Context()))
                writer.add_done_callback(self._writers.discard)
        return await own.reply

    async def _write_waiting(self) -> None:
        while batch := await self._gathered():
            self._began_at = monotonic()
            await self._write(batch)

    async def _gathered(self) -> list[_Waiting]:
        """Requests that have arrived are read first, since a commit costs as much as reading several."""
        seen = -1
        while seen < len(self._waiting) < _MAX_TOGETHER:
            seen = len(self._waiting)
            for _ in range(_TURNS):
                await asyncio.sleep(0)
        batch, self._waiting = self._waiting[:_MAX_TOGETHER], self._waiting[_MAX_TOGETHER:]
        return batch

    async def _write(self, batch: list[_Waiting]) -> None:
        try:
            replies = await run_in_threadpool(self._commit, batch)
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, exc.OperationalError | exc.TimeoutError):
                # One of them was refused, and must not take the others with it.
                await self._write(batch[: len(batch) // 2])
                await self._write(batch[len(batch) // 2 :])
                return
            for each in batch:
                if not each.reply.done():
                    each.reply.set_exception(error)
            return
        for each, reply in zip(batch, replies, strict=True):
            each.acts.clear()
            if not each.reply.done():
                each.reply.set_result(reply)

    def _commit(self, batch: list[_Waiting]) -> list[StoredRecording]:
        unrecorded.set([act for each in batch for act in each.acts])
        with self._database.write() as db:
            locked = people.lock_all(db, [each.ref for each in batch])
            return uploads.store_all(
                db, [(each.caller, person, each.upload) for each, person in zip(batch, locked, strict=True)]
            )
