"""Counting time once, when a session was uploaded twice or two devices recorded it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from kinetune_core.sessions.timeline import Interval, without

#: Two devices' clocks, and their views of where a set begins, may differ by this much. So what sticks out beyond a set
#: that is already counted is a further part of the exercise only if it is longer.
_MIN_REMAINDER_S = 6


class Finding(IntEnum):
    """What a session says of a span of time. Where two sessions overlap, the lowest counts."""

    CORRECTED = auto()
    DISMISSED = auto()
    CREDITED = auto()
    UNSURE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class TimedSpan:
    """Its times are seconds since 1970. Only a set has an activity."""

    recording: str
    finding: Finding
    start_s: float
    end_s: float
    activity: str = ""
    repetitions: int | None = None

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s

    def part(self, start_s: float, end_s: float) -> "TimedSpan":
        """Return part of the span, with its share of the repetitions."""
        repetitions = self.repetitions and round(self.repetitions * (end_s - start_s) / self.seconds)
        return replace(self, start_s=start_s, end_s=end_s, repetitions=repetitions)


@dataclass(frozen=True)
class Repeat:
    """Time in a set of one recording that another recording covers too. It counts only in `counted_in`."""

    counted_in: str
    left_out_of: str
    start_s: float
    seconds: float


def counted_once(spans: Iterable[TimedSpan]) -> tuple[list[TimedSpan], list[Repeat]]:
    """Return spans that do not overlap, in order, and the time that was left out of sets to make them so.

    Of two with the same finding, the longer counts.
    """
    counted: list[TimedSpan] = []
    repeats: list[Repeat] = []
    for group in _overlapping_groups(spans):
        kept: list[TimedSpan] = []
        for each in sorted(group, key=lambda each: (each.finding, -each.seconds)):
            overlapping = [other for other in kept if other.recording != each.recording and _shared_s(each, other) > 0]
            if each.activity:
                repeats += [_repeat(other, each) for other in overlapping]
            kept += _remainders(each, overlapping) if overlapping else [each]
        counted += sorted(kept, key=lambda each: each.start_s)
    return counted, repeats


def _overlapping_groups(spans: Iterable[TimedSpan]) -> Iterator[list[TimedSpan]]:
    group: list[TimedSpan] = []
    group_end_s = -float("inf")
    for each in sorted(spans, key=lambda each: each.start_s):
        if group and each.start_s >= group_end_s:
            yield group
            group = []
        group.append(each)
        group_end_s = max(group_end_s, each.end_s)
    yield group


def _shared_s(first: TimedSpan, second: TimedSpan) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)


def _repeat(counted: TimedSpan, left_out: TimedSpan) -> Repeat:
    start_s = max(counted.start_s, left_out.start_s)
    return Repeat(counted.recording, left_out.recording, start_s, _shared_s(counted, left_out))


def _remainders(own: TimedSpan, overlapping: list[TimedSpan]) -> list[TimedSpan]:
    """Return the parts of a span that lie outside those that are already counted."""
    spans: list[Interval] = [(own.start_s, own.end_s)]
    for other in overlapping:
        spans = [part for span in spans for part in without(span, (other.start_s, other.end_s), _MIN_REMAINDER_S)]
    parts = (own.part(*span) for span in spans)
    return [part for part in parts if part.repetitions or not own.repetitions]
