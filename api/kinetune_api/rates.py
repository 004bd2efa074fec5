"""A limit on each token's requests. Each API process keeps its own count."""

from math import ceil
from time import monotonic

from cachetools import LRUCache

from kinetune_core.access.caller import Caller
from kinetune_core.errors import TooMany
from kinetune_core.settings import Settings

#: A token may use this many seconds' allowance at once, so that an app which was offline can send its backlog.
_BURST_S = 60


class RateLimiter:
    """A rate limiter, by the generic cell rate algorithm. It is not thread-safe: use it on the event loop only."""

    def __init__(self, settings: Settings) -> None:
        self._rates = {"ops": settings.ops_rate, "clinician": settings.clinician_rate}
        self._default_rate = settings.device_rate
        #: For each token, the time up to which its requests have used its allowance.
        self._spent_until: LRUCache[object, float] = LRUCache(100_000)

    def admit(self, caller: Caller) -> None:
        """Count one request, or raise `TooMany` if the caller is over their rate."""
        rate = self._rates.get(caller.role, self._default_rate)
        at = monotonic()
        # A person's devices share one allowance, or renewing a token would give a new one.
        holder = caller.person.key if caller.person else caller.token_id
        spent_until = max(at, self._spent_until.get(holder, at))
        borrowed_s = spent_until - at
        if borrowed_s >= _BURST_S:
            detail = f"This token may send {rate:g} requests a second. Send fewer, larger ones."
            raise TooMany("rate_limited", detail, retry_after_s=ceil(borrowed_s - _BURST_S + 1e-3))
        self._spent_until[holder] = spent_until + 1 / rate
