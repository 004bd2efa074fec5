"""The examples that sets are compared with: one of each enrolment recording and each reviewed set."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.repetitions.exercises import Kind, ReviewedSet
from kinetune_ml.repetitions.holds import Stillness, find_enrolled_hold
from kinetune_ml.repetitions.learning import find_repetitions, is_convincing
from kinetune_ml.repetitions.movement import REST_SPREAD_G, Movement, movements_in
from kinetune_ml.repetitions.profiles import Profile
from kinetune_ml.repetitions.runs import Run
from kinetune_ml.repetitions.window_scores import WindowClassifier, WindowScores, window_scores
from kinetune_ml.signals.layout import FrameSensor, Sensor
from kinetune_ml.signals.signal import Signal

#: The newest enrolment recordings of each exercise become its examples.
MAX_RECORDINGS = 4
#: Gait has strides under this long.
_MAX_STRIDE_S = 1.5
#: Each step bounces the sensor by at least this standard deviation.
_MIN_BOUNCE_G = 0.12
#: Most of that bounce is above this frequency.
_STEPS_ABOVE_HZ = 1.35
#: An axis that swings by more than this standard deviation is gait only at a run.
_WIDE_SWING_G = 0.5
#: Running has strides under this long.
_RUNNING_STRIDE_S = 1.0
#: A limb that is swung hard reads more than this many g on average, which is not gait even at a run.
_MAX_GAIT_MAGNITUDE = 1.75


@dataclass(frozen=True, eq=False)
class Example:
    """One set whose exercise is known. With no `activity`, it is a counter-example: no exercise.

    This class and those within it are stored in personal models by their fields' names.
    """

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
        """Serialise it as an array of bytes, to be stored with a personal model's weights."""
        return np.frombuffer(msgspec.msgpack.encode((self.kinds, self.declared, self.examples), enc_hook=_encode), "u1")

    @classmethod
    def from_array(cls, data: Array, sensor: Sensor) -> "Repertoire":
        stored = tuple[dict[str, Kind], tuple[str, ...], tuple[Example, ...]]
        return cls(sensor, *msgspec.msgpack.decode(data.tobytes(), type=stored, dec_hook=_decode))


def _encode(array: Array) -> Any:
    """Convert a NumPy number to Python's, and an array to its shape and bytes."""
    return (array.shape, array.astype("<f8").tobytes()) if array.ndim else array.item()


def _decode(_: type, stored: Any) -> Array:
    shape, data = stored
    return np.frombuffer(data, "<f8").reshape(shape)


@dataclass(frozen=True, eq=False)
class Demonstration:
    """A signal of one set, before the kind of its exercise has been decided."""

    activity: str | None
    movement: Movement
    run: Run | None

    @classmethod
    def of(
        cls, activity: str | None, signal: Signal, sensor: Sensor, count: int | None = None
    ) -> "Demonstration | None":
        """Analyse the signal's longest stretch between gaps, if any. `count` is its repetitions, if known."""
        if movement := max(movements_in(signal, sensor), key=lambda each: each.duration_s, default=None):
            period_s = signal.duration_s / count if count else None
            return cls(activity, movement, find_repetitions(movement, period_s))
        return None

    @cached_property
    def hold(self) -> Stillness:
        return find_enrolled_hold(self.movement)

    @cached_property
    def kind(self) -> Kind:
        """The kind of exercise that it looks like."""
        movement = self.movement
        if self.run and is_convincing(movement, self.run):
            return "continuous" if _is_gait(movement, self.run) else "repeated"
        return "held" if np.quantile(movement.spread, 0.3) < REST_SPREAD_G else "continuous"

    @property
    def is_still(self) -> bool:
        """Whether it shows nothing but stillness, as a sensor at rest would."""
        return self.kind == "held" and not self.hold.has_both_transitions

    def span(self, kind: Kind) -> tuple[float, float] | None:
        """Return the times between which it shows an exercise of this kind, if it does."""
        movement = self.movement
        if kind == "held":
            return self.hold.start_s, self.hold.end_s
        if kind == "repeated":
            return self.run.span_s(movement) if self.run else None
        spans = movement.spans(movement.spread >= np.quantile(movement.spread, 0.75) / 3, 2)
        return max(spans, key=lambda span: span[1] - span[0])


def _is_gait(movement: Movement, run: Run) -> bool:
    """Return whether a run's repetitions are strides: quick, and with a bounce at each step."""
    if isinstance(movement.sensor, FrameSensor) or run.period > _MAX_STRIDE_S * movement.rate_hz:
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
        and magnitude.std() > max(_MIN_BOUNCE_G, widest_swing / 2)
        and magnitude.mean() < _MAX_GAIT_MAGNITUDE
        and (widest_swing < _WIDE_SWING_G or run.period < _RUNNING_STRIDE_S * movement.rate_hz)
    )


def majority_kind(demonstrations: Iterable[Demonstration]) -> Kind:
    """Return the kind that most recordings show. The newest wins a tie, and still ones do not vote."""
    votes = Counter(each.kind for each in reversed(list(demonstrations)) if not each.is_still)
    return votes.most_common(1)[0][0] if votes else "held"


def build_examples(
    classifier: WindowClassifier, with_kinds: Sequence[tuple[Demonstration, Kind]], *, is_reviewed: bool = False
) -> list[Example | None]:
    """Return an example of each demonstration, or `None` where it does not show that kind of exercise."""
    spans = {each: span for each, kind in with_kinds if (span := each.span(kind))}
    scores = dict(zip(spans, window_scores(classifier, [(each.movement, *spans[each]) for each in spans]), strict=True))

    def example(each: Demonstration, kind: Kind) -> Example:
        run = each.run if kind == "repeated" else None
        hold = each.hold if kind == "held" else None
        profile = Profile.of(each.movement, *spans[each], run, hold)
        return Example(each.activity, kind, profile, scores[each], is_reviewed)

    return [example(each, kind) if each in spans else None for each, kind in with_kinds]


def build_repertoire(
    classifier: WindowClassifier, signals: Mapping[str, Sequence[Signal]], declared: Mapping[str, Kind]
) -> Repertoire:
    """Learn a person's exercises from the signals of each, oldest first."""
    sensor = classifier.layout.sensor
    kinds, with_kinds = {}, []
    for activity, own_signals in signals.items():
        newest = own_signals[-MAX_RECORDINGS:]
        own = [each for signal in newest if (each := Demonstration.of(activity, signal, sensor))]
        kind = kinds[activity] = declared.get(activity) or majority_kind(own)
        moving = [each for each in own if not each.is_still]
        with_kinds += [(each, kind) for each in (own if kind == "held" else moving or own)]
    examples = tuple(filter(None, build_examples(classifier, with_kinds)))
    return Repertoire(sensor, kinds, tuple(each for each in kinds if each in declared), examples)


def extend_repertoire(classifier: WindowClassifier, known: Repertoire, reviewed: Sequence[ReviewedSet]) -> Repertoire:
    """Return the repertoire with examples of the newest reviewed sets added. The sets are given oldest first."""
    with_kinds, counts = [], Counter[str | None]()
    for each in reversed(reviewed):
        counts[each.activity] += 1
        limit = each.MAX_COUNTER_EXAMPLES if each.activity is None else each.MAX_PER_ACTIVITY
        is_enrolled = each.activity is None or each.activity in known.kinds
        if counts[each.activity] > limit or not is_enrolled:
            continue
        if not (own := _demonstration_of(each, known.sensor)):
            continue
        # A counter-example could be mistaken for any kind of exercise that the person does.
        kinds = [known.kinds[each.activity]] if each.activity else sorted(set(known.kinds.values()))
        with_kinds += [(own, kind) for kind in kinds if kind == "held" or not own.is_still]
    examples = filter(None, build_examples(classifier, with_kinds, is_reviewed=True))
    return Repertoire(known.sensor, known.kinds, known.declared, (*known.examples, *examples))


def _demonstration_of(reviewed: ReviewedSet, sensor: Sensor) -> Demonstration | None:
    """Analyse the start of a reviewed set, expecting its share of the set's repetitions."""
    signal = reviewed.signal.between(0, reviewed.MAX_S)
    count = None
    if reviewed.repetitions:
        count = max(1, round(reviewed.repetitions * signal.duration_s / reviewed.signal.duration_s))
    return Demonstration.of(reviewed.activity, signal, sensor, count)
