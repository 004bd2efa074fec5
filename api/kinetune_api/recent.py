"""What the database said a moment ago, so that a prediction need not ask it."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from starlette.concurrency import run_in_threadpool

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

RECHECK_S = 2.0
#: An answer is renewed for as long as it is asked for at least this often.
_IN_USE_S = 30
_MAX_ENTRIES, _BATCH = 50_000, 2000


@dataclass(slots=True)
class _Entry(Generic[Value]):
    value: Value
    checked_at: float
    used_at: float


class Recent(Generic[Key, Value]):
    """Answers at most `RECHECK_S` old. `get` is for the event loop; the other methods suit any thread.

    `group_of` a key is what `forget` can name.
    """

    def __init__(
        self,
        worth_keeping: Callable[[Value], bool] = lambda _: True,
        group_of: Callable[[Key], Hashable] = lambda _: None,
    ) -> None:
        self._entries: dict[Key, _Entry[Value]] = {}
        self._worth_keeping, self._group_of = worth_keeping, group_of
        self._forgotten_at: dict[Hashable, float] = {}

    async def get(self, key: Key, ask: Callable[[], Value]) -> Value:
        at, forgotten = monotonic(), self._forgotten_at
        entry = self._entries.get(key)
        if entry and entry.checked_at > max(
            at - RECHECK_S, forgotten.get(None, 0), forgotten.get(self._group_of(key), 0)
        ):
            entry.used_at = at
            return entry.value
        value = await run_in_threadpool(ask)
        if self._worth_keeping(value) and (entry or len(self._entries) < _MAX_ENTRIES):
            self._entries[key] = _Entry(value, at, at)
        return value

    def forget(self, group: Hashable = None) -> None:
        """Call after a commit that may outdate a group's entries, or any, so that this process shows it at once."""
        self._forgotten_at[group] = monotonic()

    def renew(self, still_true: Callable[[dict[Key, Value]], Iterable[Key]]) -> None:
        """Check the answers in use together, which costs far less than asking for each anew. Drop the others."""
        at, entries = monotonic(), list(self._entries.copy().items())
        in_use = [(key, entry) for key, entry in entries if entry.used_at > at - _IN_USE_S]
        for first in range(0, len(in_use), _BATCH):
            batch, asked_at = dict(in_use[first : first + _BATCH]), monotonic()
            for key in still_true({key: entry.value for key, entry in batch.items()}):
                batch[key].checked_at = asked_at
        for key, entry in entries:
            if entry.checked_at < at - RECHECK_S:
                self._entries.pop(key, None)
        for group, forgotten_at in self._forgotten_at.copy().items():
            # By now every answer from before it is too old anyway.
            if forgotten_at < at - 2 * RECHECK_S and self._forgotten_at.get(group) == forgotten_at:
                del self._forgotten_at[group]
