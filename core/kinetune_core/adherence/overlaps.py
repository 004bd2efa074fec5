"""Counting time once, when a session was uploaded twice or two devices recorded it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from kinetune_core.sessions.timeline import Interval, without

#: Two devices' clocks, and their views of where a set begins, may differ by this much. So what sticks out beyond a set
#: that is already counted is a further part of the exercise only if it is longer.
_MIN_REMAINDER_S = 6


@dataclass(frozen=True)
class TimedSet:
    """A set whose times are seconds since 1970."""

    recording: str
    activity: str
    start_s: float
    end_s: float
    repetitions: int | None
    is_corrected: bool = False
    is_unsure: bool = False

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s

    def part(self, start_s: float, end_s: float) -> "TimedSet":
        """Return part of the set, with its share of the repetitions."""
        repetitions = self.repetitions and round(self.repetitions * (end_s - start_s) / self.seconds)
        return replace(self, start_s=start_s, end_s=end_s, repetitions=repetitions)


@dataclass(frozen=True)
class Repeat:
    """Time that is in a set of two recordings. It counts only in `counted_in`."""

    counted_in: str
    left_out_of: str
    start_s: float
    seconds: float


def counted_once(sets: Iterable[TimedSet]) -> tuple[list[TimedSet], list[Repeat]]:
    """Return sets that do not overlap, in order, and the time that was left out to make them so."""
    counted: list[TimedSet] = []
    repeats: list[Repeat] = []
    for group in _overlapping_groups(sets):
        kept: list[TimedSet] = []
        for each in sorted(group, key=_precedence):
            overlapping = [other for other in kept if other.recording != each.recording and _shared_s(each, other) > 0]
            repeats += [_repeat(other, each) for other in overlapping]
            kept += _remainders(each, overlapping) if overlapping else [each]
        counted += sorted(kept, key=lambda each: each.start_s)
    return counted, repeats


def _precedence(each: TimedSet) -> tuple[bool, bool, float]:
    """Return a sort key that puts corrected sets first, then credited ones, then unsure ones; longest first in each."""
    return not each.is_corrected, each.is_unsure, -each.seconds


def _overlapping_groups(sets: Iterable[TimedSet]) -> Iterator[list[TimedSet]]:
    group: list[TimedSet] = []
    group_end_s = -float("inf")
    for each in sorted(sets, key=lambda each: each.start_s):
        if group and each.start_s >= group_end_s:
            yield group
            group = []
        group.append(each)
        group_end_s = max(group_end_s, each.end_s)
    yield group


def _shared_s(first: TimedSet, second: TimedSet) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)


def _repeat(counted: TimedSet, left_out: TimedSet) -> Repeat:
    start_s = max(counted.start_s, left_out.start_s)
    return Repeat(counted.recording, left_out.recording, start_s, _shared_s(counted, left_out))


def _remainders(own: TimedSet, overlapping: list[TimedSet]) -> list[TimedSet]:
    """Return the parts of a set that lie outside the sets that are already counted."""
    spans: list[Interval] = [(own.start_s, own.end_s)]
    for other in overlapping:
        spans = [part for span in spans for part in without(span, (other.start_s, other.end_s), _MIN_REMAINDER_S)]
    parts = (own.part(*span) for span in spans)
    return [part for part in parts if part.repetitions or not own.repetitions]
