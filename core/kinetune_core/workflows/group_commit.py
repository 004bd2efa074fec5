"""Committing small writes together. Each waits for its commit, and those that arrive meanwhile share the next."""

import asyncio
from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from anyio import to_thread

from kinetune_core.db.database import OUTAGES

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_BATCH_ITEMS = 200
#: A commit that takes longer is waiting for someone's lock, so another writer starts beside it.
_SLOW_COMMIT_S = 0.25
_MAX_WRITERS = 8
#: The event loop iterations that it takes for replies to go out, and for a request to get from its socket to here.
_LOOP_TURNS = 3


@dataclass(frozen=True)
class _Waiting(Generic[Item, Result]):
    item: Item
    result: asyncio.Future[Result]


class GroupCommit(Generic[Item, Result]):
    """Batches the writes of concurrent requests on one event loop.

    `commit` runs in a thread. It writes a list of items in one transaction, and returns a result for each.
    """

    def __init__(self, commit: Callable[[list[Item]], Sequence[Result]]) -> None:
        self._commit = commit
        self._waiting: list[_Waiting[Item, Result]] = []
        self._writers: set[asyncio.Task[None]] = set()
        self._batch_began_at = 0.0

    async def write(self, item: Item) -> Result:
        """Return once the item is committed. One that is refused raises its own error, and affects no other."""
        own: _Waiting[Item, Result] = _Waiting(item, asyncio.get_running_loop().create_future())
        self._waiting.append(own)
        is_commit_slow = monotonic() - self._batch_began_at > _SLOW_COMMIT_S
        needs_extra_writer = is_commit_slow and len(self._writers) < _MAX_WRITERS
        if needs_extra_writer or all(writer.done() for writer in self._writers):
            self._batch_began_at = monotonic()
            # An empty context, so that its log lines do not carry this one request's id.
            writer = asyncio.create_task(self._write_waiting(), context=Context())
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        return await own.result

    async def _write_waiting(self) -> None:
        while batch := await self._next_batch():
            self._batch_began_at = monotonic()
            await self._write_batch(batch)

    async def _next_batch(self) -> list[_Waiting[Item, Result]]:
        """Yield to the event loop until no more items arrive or the batch is full, and return the batch.

        The wait pays off, since a commit costs as much as reading several requests.
        """
        previous_count = -1
        while previous_count < len(self._waiting) < _MAX_BATCH_ITEMS:
            previous_count = len(self._waiting)
            for _ in range(_LOOP_TURNS):
                await asyncio.sleep(0)
        batch, self._waiting = self._waiting[:_MAX_BATCH_ITEMS], self._waiting[_MAX_BATCH_ITEMS:]
        return batch

    async def _write_batch(self, batch: list[_Waiting[Item, Result]]) -> None:
        try:
            results = await to_thread.run_sync(self._commit, [each.item for each in batch])
        except Exception as error:
            is_outage = isinstance(error, OUTAGES)
            if len(batch) > 1 and not is_outage:
                # One of them was refused. Halving finds it, and commits the others.
                await self._write_batch(batch[: len(batch) // 2])
                await self._write_batch(batch[len(batch) // 2 :])
                return
            for each in batch:
                if not each.result.done():
                    each.result.set_exception(error)
            return
        for each, result in zip(batch, results, strict=True):
            # A request that was cancelled no longer waits.
            if not each.result.done():
                each.result.set_result(result)
