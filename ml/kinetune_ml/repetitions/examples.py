"""What sets are compared with: a profile of each enrolment recording and reviewed set, and each exercise's kind."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.exercises import Kind, ReviewedSet
from kinetune_ml.repetitions.holds import Stillness, shown_hold
from kinetune_ml.repetitions.learning import find_repetitions, is_convincing
from kinetune_ml.repetitions.movement import REST, Movement, movements_in
from kinetune_ml.repetitions.profiles import Profile
from kinetune_ml.repetitions.runs import Run
from kinetune_ml.repetitions.window_scores import WindowClassifier, WindowScores, window_scores
from kinetune_ml.signals.layout import FrameSensor, Sensor
from kinetune_ml.signals.signal import Signal

#: The newest enrolment recordings of each exercise become its examples.
MAX_RECORDINGS = 4
#: Gait has strides under this long. Each step bounces the sensor by this many g or more, mostly above this frequency.
_LONGEST_STRIDE_S = 1.5
_LEAST_BOUNCE = 0.12
_STEPS_ABOVE_HZ = 1.35
#: Only running, with strides under this long, swings an axis by this many g.
_RUNNING_STRIDE_S = 1.0
_WIDE_SWING = 0.5
#: A limb that is swung hard reads more than this many g on average, which is not gait even at a run.
_MAX_GAIT_MAGNITUDE = 1.75


@dataclass(frozen=True, eq=False)
class Example:
    """One set whose exercise is known. With no `activity`, it is known to be no exercise."""

    activity: str | None
    kind: Kind
    profile: Profile
    scores: WindowScores
    is_reviewed: bool


@dataclass(frozen=True, eq=False)
class Repertoire:
    """A person's exercises. `declared` names those whose kind the clinician gave."""

    sensor: Sensor
    kinds: dict[str, Kind]
    declared: tuple[str, ...]
    examples: tuple[Example, ...]

    def of_kind(self, kind: Kind) -> list[Example]:
        return [each for each in self.examples if each.kind == kind]

    def to_array(self) -> Array:
        return np.frombuffer(msgspec.msgpack.encode((self.kinds, self.declared, self.examples), enc_hook=_encode), "u1")

    @classmethod
    def from_array(cls, data: Array, sensor: Sensor) -> "Repertoire":
        stored = tuple[dict[str, Kind], tuple[str, ...], tuple[Example, ...]]
        return cls(sensor, *msgspec.msgpack.decode(data.tobytes(), type=stored, dec_hook=_decode))


def _encode(array: Array) -> Any:
    """Turn one of NumPy's numbers into Python's, and an array into its shape and bytes."""
    return (array.shape, array.astype("<f8").tobytes()) if array.ndim else array.item()


def _decode(_: type, stored: Any) -> Array:
    shape, data = stored
    return np.frombuffer(data, "<f8").reshape(shape)


@dataclass(frozen=True, eq=False)
class Demonstration:
    """A signal of one set, before it is settled which kind of exercise it shows."""

    activity: str | None
    movement: Movement
    run: Run | None

    @classmethod
    def of(
        cls, activity: str | None, signal: Signal, sensor: Sensor, count: int | None = None
    ) -> "Demonstration | None":
        """It reads the longest stretch between gaps. `count` is the number of repetitions, if that is known."""
        if movement := max(movements_in(signal, sensor), key=lambda each: each.duration_s, default=None):
            period_s = signal.duration_s / count if count else None
            return cls(activity, movement, find_repetitions(movement, period_s))
        return None

    @cached_property
    def hold(self) -> Stillness:
        return shown_hold(self.movement)

    @cached_property
    def kind(self) -> Kind:
        """The kind that it looks like."""
        movement = self.movement
        if self.run and is_convincing(movement, self.run):
            return "continuous" if _is_gait(movement, self.run) else "repeated"
        return "held" if np.quantile(movement.spread, 0.3) < REST else "continuous"

    @property
    def is_still(self) -> bool:
        """Whether it shows nothing but stillness, as a sensor at rest would."""
        return self.kind == "held" and not self.hold.has_both_ways

    def span(self, kind: Kind) -> tuple[float, float] | None:
        """Return the times between which it shows an exercise of this kind, if it does."""
        movement = self.movement
        if kind == "held":
            return self.hold.start_s, self.hold.end_s
        if kind == "repeated":
            return self.run.span_s(movement) if self.run else None
        spells = movement.spells(movement.spread >= np.quantile(movement.spread, 0.75) / 3, 2)
        return max(spells, key=lambda spell: spell[1] - spell[0])


def _is_gait(movement: Movement, run: Run) -> bool:
    if isinstance(movement.sensor, FrameSensor) or run.period > _LONGEST_STRIDE_S * movement.rate_hz:
        return False
    series = movement.series[max(0, int(run.start)) : int(run.end)]
    if not (magnitudes := series[:, movement.axes :]).size:
        return False
    magnitude = magnitudes[:, magnitudes.std(axis=0).argmax()]
    powers = np.square(np.abs(np.fft.rfft(magnitude - magnitude.mean())))
    is_fast = np.fft.rfftfreq(len(magnitude), 1 / movement.rate_hz) > _STEPS_ABOVE_HZ
    widest_swing = series[:, : movement.axes].std(axis=0).max()
    return bool(
        powers[is_fast].sum() > powers.sum() / 2
        and magnitude.std() > max(_LEAST_BOUNCE, widest_swing / 2)
        and magnitude.mean() < _MAX_GAIT_MAGNITUDE
        and (widest_swing < _WIDE_SWING or run.period < _RUNNING_STRIDE_S * movement.rate_hz)
    )


def kind_shown(demonstrations: Iterable[Demonstration]) -> Kind:
    """Return the kind that most of an exercise's recordings show, the newest first. Still ones have no say."""
    votes = Counter(each.kind for each in reversed(list(demonstrations)) if not each.is_still)
    return votes.most_common(1)[0][0] if votes else "held"


def examples_of(
    classifier: WindowClassifier, shown: Sequence[tuple[Demonstration, Kind]], *, is_reviewed: bool = False
) -> list[Example | None]:
    """Return an example of each demonstration, or `None` where it does not show that kind of exercise."""
    spans = {each: span for each, kind in shown if (span := each.span(kind))}
    scores = dict(zip(spans, window_scores(classifier, [(each.movement, *spans[each]) for each in spans]), strict=True))

    def example(each: Demonstration, kind: Kind) -> Example:
        run, hold = each.run if kind == "repeated" else None, each.hold if kind == "held" else None
        return Example(
            each.activity, kind, Profile.of(each.movement, *spans[each], run, hold), scores[each], is_reviewed
        )

    return [example(each, kind) if each in spans else None for each, kind in shown]


def enrolled(
    classifier: WindowClassifier, signals: Mapping[str, Sequence[Signal]], declared: Mapping[str, Kind]
) -> Repertoire:
    """Learn a person's exercises from the signals of each, oldest first."""
    sensor, kinds, shown = classifier.layout.sensor, {}, []
    for activity, own_signals in signals.items():
        own = [each for signal in own_signals[-MAX_RECORDINGS:] if (each := Demonstration.of(activity, signal, sensor))]
        kind = kinds[activity] = declared.get(activity) or kind_shown(own)
        moving = [each for each in own if not each.is_still]
        shown += [(each, kind) for each in (own if kind == "held" else moving or own)]
    examples = tuple(filter(None, examples_of(classifier, shown)))
    return Repertoire(sensor, kinds, tuple(each for each in kinds if each in declared), examples)


def taught(classifier: WindowClassifier, known: Repertoire, reviewed: Sequence[ReviewedSet]) -> Repertoire:
    """Return the person's repertoire with examples of the newest reviewed sets, which are given oldest first."""
    shown, counts = [], Counter[str | None]()
    for each in reversed(reviewed):
        counts[each.activity] += 1
        limit = each.MAX_COUNTER_EXAMPLES if each.activity is None else each.MAX_PER_ACTIVITY
        if counts[each.activity] > limit or each.activity not in (None, *known.kinds):
            continue
        signal = each.signal.between(0, each.MAX_S)
        count = each.repetitions and max(1, round(each.repetitions * signal.duration_s / each.signal.duration_s))
        if not (own := Demonstration.of(each.activity, signal, known.sensor, count)):
            continue
        # What was no exercise could be mistaken for any kind that the person does.
        kinds = [known.kinds[each.activity]] if each.activity else sorted(set(known.kinds.values()))
        shown += [(own, kind) for kind in kinds if kind == "held" or not own.is_still]
    examples = filter(None, examples_of(classifier, shown, is_reviewed=True))
    return Repertoire(known.sensor, known.kinds, known.declared, (*known.examples, *examples))
