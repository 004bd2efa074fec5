"""What a clinician can say about a person's exercises: their kinds, and sets that they have reviewed."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from kinetune_ml.signals.signal import Signal

#: A repeated exercise is counted. A held one (a plank) and a continuous one (walking) are timed.
Kind = Literal["repeated", "held", "continuous"]


@dataclass(frozen=True, eq=False)
class ReviewedSet:
    """One set of a session, and what it really was. With no `activity` it is a counter-example: no exercise."""

    signal: Signal
    activity: str | None
    repetitions: int | None = None

    #: Only the newest sets are learnt from, and only the start of a long one.
    MAX_PER_ACTIVITY: ClassVar[int] = 3
    MAX_COUNTER_EXAMPLES: ClassVar[int] = 10
    MAX_S: ClassVar[float] = 60
