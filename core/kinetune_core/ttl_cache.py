"""A cache of the database's recent answers, so that a prediction need not fetch it."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from anyio import to_thread

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

#: No answer is used once it is this old.
TTL_S = 2.0
#: An answer is renewed for as long as it is asked for at least this often.
_IN_USE_S = 30
_MAX_ENTRIES = 50_000
#: How many answers are checked in one query.
_RENEW_BATCH_ENTRIES = 2000


class Invalidations:
    """When each scope, such as one person, last changed in this process."""

    def __init__(self) -> None:
        self._changed_at: dict[Hashable, float] = {}

    def add(self, scope: Hashable) -> None:
        self._changed_at[scope] = monotonic()

    def any_since(self, time: float, scopes: Iterable[Hashable]) -> bool:
        return any(self._changed_at.get(scope, 0) >= time for scope in scopes)

    def prune(self) -> None:
        """Drop those that are older than any answer that is still usable."""
        oldest = monotonic() - 2 * TTL_S
        for scope, changed_at in self._changed_at.copy().items():
            if changed_at < oldest and self._changed_at.get(scope) == changed_at:
                del self._changed_at[scope]


@dataclass(slots=True)
class _Entry(Generic[Value]):
    value: Value
    scopes: tuple[Hashable, ...]
    checked_at: float
    used_at: float


class TtlCache(Generic[Key, Value]):
    """An answer is used until it is `TTL_S` old, or one of its key's scopes is invalidated.

    `get` and `load` are for the event loop, and `renew` for another thread.
    """

    def __init__(
        self,
        invalidations: Invalidations,
        scopes_of: Callable[[Key], tuple[Hashable, ...]],
        is_cacheable: Callable[[Value], bool] = lambda _: True,
    ) -> None:
        self._entries: dict[Key, _Entry[Value]] = {}
        self._invalidations = invalidations
        self._scopes_of = scopes_of
        self._is_cacheable = is_cacheable

    async def get(self, key: Key, fetch: Callable[[], Value]) -> Value:
        """Return the cached answer, or else `load` one."""
        entry, at = self._entries.get(key), monotonic()
        if entry is None or entry.checked_at <= at - TTL_S:
            return await self.load(key, fetch)
        if self._invalidations.any_since(entry.checked_at, entry.scopes):
            return await self.load(key, fetch)
        entry.used_at = at
        return entry.value

    async def load(self, key: Key, fetch: Callable[[], Value]) -> Value:
        """Call `fetch` in a thread, and cache its answer."""
        fetched_at = monotonic()
        value = await to_thread.run_sync(fetch)
        self._entries.pop(key, None)
        if self._is_cacheable(value) and len(self._entries) < _MAX_ENTRIES:
            self._entries[key] = _Entry(value, self._scopes_of(key), fetched_at, fetched_at)
        return value

    def renew(self, find_valid: Callable[[dict[Key, Value]], Iterable[Key]]) -> None:
        """Revalidate the entries in use, in batches, and drop those that are invalid or expired.

        `find_valid` takes a batch and returns the keys whose values still hold. That costs far less than fetching each.
        """
        at, entries = monotonic(), self._entries.copy()
        in_use = [(key, entry) for key, entry in entries.items() if entry.used_at > at - _IN_USE_S]
        for first in range(0, len(in_use), _RENEW_BATCH_ENTRIES):
            batch = dict(in_use[first : first + _RENEW_BATCH_ENTRIES])
            fetched_at = monotonic()
            for key in find_valid({key: entry.value for key, entry in batch.items()}):
                batch.pop(key).checked_at = fetched_at
            for key in batch:
                self._entries.pop(key, None)
        for key, entry in entries.items():
            if entry.checked_at < at - TTL_S:
                self._entries.pop(key, None)
