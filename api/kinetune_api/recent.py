"""What the database said a moment ago, so that a prediction need not ask it."""

from collections.abc import Callable, Hashable
from time import monotonic
from typing import Generic, TypeVar

from cachetools import LRUCache
from starlette.concurrency import run_in_threadpool

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

RECHECK_S = 2.0
_MOST_ENTRIES = 20_000


class Recent(Generic[Key, Value]):
    """Answers at most `RECHECK_S` old. Entries are used on the event loop; `forget` suits any thread."""

    def __init__(self, worth_keeping: Callable[[Value], bool] = lambda _: True) -> None:
        self._entries: LRUCache[Key, tuple[float, Value]] = LRUCache(_MOST_ENTRIES)
        self._worth_keeping = worth_keeping
        self._forgotten_at = 0.0

    async def get(self, key: Key, ask: Callable[[], Value]) -> Value:
        asked_at = monotonic()
        entry = self._entries.get(key)
        if entry and entry[0] > max(asked_at - RECHECK_S, self._forgotten_at):
            return entry[1]
        value = await run_in_threadpool(ask)
        if self._worth_keeping(value):
            self._entries[key] = (asked_at, value)
        return value

    def forget(self) -> None:
        """Call after a commit that may outdate entries, so that this process shows the change at once."""
        self._forgotten_at = monotonic()
