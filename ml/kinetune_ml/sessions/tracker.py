"""Following a session as it arrives, with bounded state.

The tracker keeps only the samples that it has not settled yet. At fixed times of the session, it looks for sets in
those, and settles what nothing later can change. Those times do not depend on the chunks, so nor do the sets.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from kinetune_ml.arrays import Array
from kinetune_ml.errors import InputError
from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions import holds
from kinetune_ml.repetitions.movement import REST_SPREAD_G, Movement, movements_in
from kinetune_ml.repetitions.runs import LONGEST_PAUSE_S
from kinetune_ml.repetitions.stalls import longest_bridged_step_s
from kinetune_ml.sessions.bouts import SURE, Bout, Finding, boost_if_next_set, find_sets, merge_if_continued
from kinetune_ml.sessions.sample_buffer import SampleBuffer, SessionClock
from kinetune_ml.signals.resampling import longest_step_s
from kinetune_ml.signals.signal import Signal
from kinetune_ml.signals.windows import as_signal, require_suitable

#: Sets are settled this often.
_STEP_S = 240
#: A set that has gone on for this long is settled in parts, which are then joined.
_MAX_OPEN_S = holds.LONGEST_S + 20
#: Settled samples are kept for this long, as the context of what follows.
_CONTEXT_S = 2 * holds.TRANSITION_S
#: Movement that is in no set is listed if it lasts this long.
_MIN_UNKNOWN_S = 3
#: A break this short does not end such movement.
_UNKNOWN_BREAK_S = 1.5
#: A session is patchy if it lost more than this share of its time to stalls.
_MAX_STALLED_SHARE = 0.2
#: It is also patchy if it lost more than this to longer gaps.
_MAX_GAPS_S = 5

Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Session:
    """What a person did. Times are seconds since the first sample."""

    #: The sets that are credited.
    bouts: list[Bout]
    #: Sets that may be the exercise. They earn nothing until someone confirms them.
    unsure: list[Bout]
    #: The starts and ends of movement that is in neither. All other time is rest, or missing.
    unknown: list[Span]
    #: The time lost to stalls and gaps.
    missing_s: float
    #: Whether so much is missing that sets may have been lost or miscounted.
    is_patchy: bool


@dataclass(frozen=True)
class _Settled:
    """The final results up to a time: nothing that arrives later changes them."""

    until_s: float = 0
    sets: list[Bout] = field(default_factory=list)
    moving: list[Span] = field(default_factory=list)


class Tracker:
    """Finds a person's sets in a session that is fed in chunks, in order.

    A chunk is a `Signal`, or rows at the sensor's rate. Chunks with timestamps share one clock, which shows any gap
    between them; a chunk without follows on from the last.
    """

    def __init__(self, personal: PersonalModel) -> None:
        self._personal = personal
        self._sensor = personal.layout.sensor
        self._clock = SessionClock()
        self._buffer = SampleBuffer(self._sensor)
        self._settled = _Settled()
        self._next_settle_s = float(_STEP_S)
        self._stalls_us = self._gaps_us = 0
        self._is_finished = False
        periods_s = [each.profile.cycle.period_s for each in personal.repertoire.examples if each.profile.cycle]
        # A set is settled this long after its end. By then it has resumed or ended, and a new one can be seen.
        self._wait_s = min(LONGEST_PAUSE_S + 4 * max([2, *periods_s]), _STEP_S / 3)

    def feed(self, chunk: Signal | ArrayLike) -> None:
        """Add the next samples. A chunk that is refused changes nothing."""
        if self._is_finished:
            raise InputError("session_over", "This tracker has finished. Make a new one for the next session.")
        chunk = as_signal(chunk, self._sensor)
        require_suitable(chunk, self._sensor)
        last_us = self._clock.last_us
        for samples, times_us in self._clock.assign_times(chunk):
            self._count_missing(np.diff(times_us, prepend=max(last_us, 0)))
            self._buffer.add(samples, times_us)
            last_us = int(times_us[-1])
            while last_us >= self._next_settle_s * 1e6:
                self._settled = self._settle(self._next_settle_s, self._next_settle_s - self._wait_s)
                self._buffer.drop_before(self._settled.until_s - _CONTEXT_S)
                self._next_settle_s += _STEP_S

    def so_far(self) -> Session:
        """Return the session as it would be if it ended now. Its last sets may yet change."""
        settled = self._settle(np.inf, np.inf)
        duration_us = self._clock.last_us
        is_patchy = self._stalls_us > _MAX_STALLED_SHARE * max(duration_us, 0) or self._gaps_us > _MAX_GAPS_S * 1e6
        return Session(
            bouts=[each for each in settled.sets if each.confidence >= SURE],
            unsure=[each for each in settled.sets if each.confidence < SURE],
            unknown=[(round(a, 2), round(b, 2)) for a, b in settled.moving if b - a >= _MIN_UNKNOWN_S],
            missing_s=round((self._stalls_us + self._gaps_us) / 1e6, 2),
            is_patchy=is_patchy,
        )

    def finish(self) -> Session:
        """End the session, and return it."""
        self._is_finished = True
        return self.so_far()

    def _count_missing(self, steps_us: Array) -> None:
        """Add the long steps between samples to the totals of stalls and of gaps."""
        long_us = steps_us[steps_us > longest_step_s(self._sensor) * 1e6 + 0.5]
        is_gap = long_us > longest_bridged_step_s(self._sensor) * 1e6
        self._gaps_us += int(long_us[is_gap].sum())
        self._stalls_us += int(long_us[~is_gap].sum())

    def _settle(self, now_s: float, horizon_s: float) -> _Settled:
        """Search the samples before `now_s`, and return the results with the sets that ended by `horizon_s`."""
        before, signal = self._settled, self._buffer.signal(now_s)
        if signal is None:
            return replace(before, until_s=horizon_s)
        movements = [
            replace(each, start_s=signal.clock_s + each.start_s) for each in movements_in(signal, self._sensor)
        ]
        found = [
            part for each in find_sets(self._personal, movements) if (part := each.between(before.until_s, np.inf))
        ]
        # Settling stops at the start of a set that is still going on, unless that set is already very long.
        open_since_s = min([horizon_s, *(each.start_s for each in found if each.end_s > horizon_s)])
        until_s = horizon_s if open_since_s < horizon_s - _MAX_OPEN_S else max(open_since_s, before.until_s)
        if until_s < horizon_s:
            ended = [each for each in found if each.end_s <= horizon_s]
        else:
            ended = [part for each in found if (part := each.between(-np.inf, until_s))]
        moving = [span for each in movements for span in _moving_spans(each, found, before.until_s, until_s)]
        return _Settled(until_s, _append_sets(before.sets, ended), _append_spans(before.moving, moving))


def _append_sets(sets: list[Bout], findings: list[Finding]) -> list[Bout]:
    """Return the sets with the findings added. One that continues the last set is merged into it."""
    sets = list(sets)
    for finding in findings:
        if not sets:
            sets.append(finding.bout())
        elif whole := merge_if_continued(sets[-1], finding):
            sets[-1] = whole
        else:
            bout = boost_if_next_set(sets[-1], finding).bout()
            sets.append(replace(bout, start_s=max(bout.start_s, sets[-1].end_s)))
    return sets


def _append_spans(spans: list[Span], later: list[Span]) -> list[Span]:
    """Return the spans with the later ones added, merging near ones and dropping those that stayed too short."""
    spans = list(spans)
    for start_s, end_s in later:
        if spans and start_s - spans[-1][1] <= _UNKNOWN_BREAK_S:
            start_s = spans.pop()[0]
        elif spans and spans[-1][1] - spans[-1][0] < _MIN_UNKNOWN_S:
            spans.pop()
        spans.append((start_s, end_s))
    return spans


def _moving_spans(movement: Movement, sets: list[Finding], start_s: float, end_s: float) -> list[Span]:
    """Return the spans of movement between two times that are in none of the sets."""
    times_s = movement.start_s + np.arange(len(movement.series)) / movement.rate_hz
    is_moving = (movement.spread > REST_SPREAD_G) & (times_s >= start_s) & (times_s < end_s)
    for each in sets:
        is_moving[slice(*np.searchsorted(times_s, [each.start_s - 1, each.end_s + 1]))] = False
    spans = movement.spans(is_moving, _UNKNOWN_BREAK_S)
    return [(movement.start_s + first_s, movement.start_s + last_s) for first_s, last_s in spans]
