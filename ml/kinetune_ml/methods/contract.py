"""The contract of a method: it is trained on a population, personalised with a support set, and then predicts.

The public methods here validate their input. A method writes only the hooks `_train`, `_personalise` and `_score`.
The hooks pass state as `Weights`, the form in which it is stored. `NamedArrays` gives that state named, typed fields.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any, ClassVar, Generic, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError
from scipy.special import softmax

from kinetune_ml.arrays import Array, Weights, pack, unpack
from kinetune_ml.errors import InputError, describe_invalid
from kinetune_ml.methods.calibration import Calibration
from kinetune_ml.methods.explanations import Explanation, Template
from kinetune_ml.methods.novelty.scores import NoveltyMemory
from kinetune_ml.methods.personal_model import PersonalModel
from kinetune_ml.repetitions.exercises import Kind
from kinetune_ml.signals.layout import Frozen, Layout
from kinetune_ml.signals.population import LabelledWindows, Population, Recording, label_windows, recordings_of
from kinetune_ml.signals.signal import Signal, require_finite

OptionsT = TypeVar("OptionsT", bound=Frozen)

#: However many activities a person has, personalising reads about this many windows at most.
_MAX_SUPPORT_WINDOWS = 600
#: The verifier of sets was fitted on ridge's outputs, which reach about this share of a probability.
_PROBABILITY_SCALE = 0.6


@dataclass(frozen=True)
class Epoch:
    """The progress of a training. `model()` builds the model as it stands, and is valid during the call only."""

    number: int
    total: int
    model: Callable[[], "Model[Any]"] | None
    #: Stage 0 is the training itself, and any others calibrate it.
    stage: int = 0
    stages: int = 1

    @property
    def done(self) -> float:
        """The share of all stages that is finished, from 0 to 1."""
        return (self.stage + self.number / self.total) / self.stages


Observer = Callable[[Epoch], None]


@dataclass
class Training(Generic[OptionsT]):
    """One run of training: everything that a method's `_train` may use."""

    method: "type[Model[OptionsT]]"
    population: Population
    options: OptionsT
    seed: int
    observer: Observer | None
    rng: np.random.Generator = field(init=False)

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)

    def model(self, weights: Weights) -> "Model[OptionsT]":
        """Wrap trained weights in a model of this method."""
        population = self.population
        return self.method(population.layout, population.activities, self.options, self.seed, weights)

    def report(self, number: int, total: int, weights: Callable[[], Weights] | None) -> None:
        """Tell the observer that step `number` of `total` is done. `weights` gives the weights so far."""
        if self.observer:
            self.observer(Epoch(number, total, weights and (lambda: self.model(weights()))))


@dataclass(frozen=True, eq=False)
class Support:
    """A validated support set: windows (n, time, channels), and labels (n,) that index `activities`."""

    windows: Array
    labels: Array
    activities: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Model(ABC, Generic[OptionsT]):
    """A method trained on a population. It is immutable, and safe to share between threads."""

    layout: Layout
    activities: tuple[str, ...]
    options: OptionsT
    seed: int
    weights: Weights
    calibration: Calibration = field(default_factory=Calibration)

    name: ClassVar[str]
    options_type: ClassVar[type[Frozen]]
    sensors: ClassVar[tuple[str, ...]] = ("motion", "frames")
    #: Whether it can classify only the activities that it was trained on.
    fixed_head: ClassVar[bool] = False
    #: Whether it learns from the support windows. If not, the support only says which activities the person does.
    personalises: ClassVar[bool] = True
    #: Whether it needs a support set. If not, it can also predict for a person who has not enrolled.
    needs_support: ClassVar[bool] = True
    #: Whether it needs training people. If not, it can be trained on no one, and work from the support set alone.
    needs_population: ClassVar[bool] = True
    #: Whether its weights hold training people's signals, so that it must be withdrawn when one of them is erased.
    holds_signals: ClassVar[bool] = False
    #: The most support windows of one activity that personalising reads, which bounds its cost.
    support_cap: ClassVar[int] = 30

    @classmethod
    @abstractmethod
    def _train(cls, training: Training[OptionsT]) -> Weights:
        """Fit the population, and return the model's weights.

        Call `training.report` along the way and at the end. It shows progress, and stops a cancelled training.
        """

    @abstractmethod
    def _personalise(self, support: Support) -> Weights:
        """Adapt to a support set, and return the person's weights. The model itself must not change."""

    @abstractmethod
    def _score(self, personal: Weights, windows: Array) -> Array:
        """Return logits (n, the person's activities). Each row must depend on its own window alone."""

    def _score_with_novelty(self, personal: Weights, windows: Array) -> tuple[Array, Array | None]:
        """Optional: return the logits together with the method's own novelty scores (n,), or `None`."""
        return self._score(personal, windows), None

    def _score_as_population(self, personal: Weights, windows: Array) -> Array:
        """Optional: return scores (n, the population's activities), from about 0 to about 1.

        With these, the population's other exercises become rivals when a set is verified. A method that cannot score
        an activity without support returns no columns.
        """
        if self.needs_support or not self.activities:
            return np.empty((len(windows), 0))
        logits = self._score(self._weights_without_support, windows)
        return _PROBABILITY_SCALE * softmax(logits / self.calibration.temperature, axis=1)

    def _templates(self, personal: Weights | None, activities: tuple[str, ...]) -> list[Template]:
        """Optional: return the person's templates or, without `personal`, the population's."""
        raise InputError("no_templates", f"The method {self.name} has no templates to show. dtw has.")

    def _explain(self, window: Array, among: list[Template]) -> Explanation:
        """Return the template that is nearest to a window (time, channels). It goes with `_templates`."""
        raise NotImplementedError

    @property
    def details(self) -> dict[str, Any]:
        """What training chose or built that is worth reporting, as JSON."""
        return {}

    def templates(self) -> list[Template]:
        """Return the population's templates, if the method has any."""
        return self._templates(None, self.activities)

    @classmethod
    def parse_options(cls, options: Mapping[str, Any]) -> Any:
        """Validate options, and return them as the method's `options_type`."""
        try:
            return cls.options_type.model_validate(options)
        except ValidationError as error:
            known = ", ".join(cls.options_type.model_fields)
            message = f"Bad options for {cls.name}: {describe_invalid(error.errors())}. It takes: {known}."
            raise InputError("bad_options", message) from None

    @classmethod
    def require_sensor(cls, layout: Layout) -> None:
        if layout.sensor.kind not in cls.sensors:
            raise InputError("wrong_sensor", f"{cls.name} reads {' or '.join(cls.sensors)}, not {layout.sensor.kind}.")

    @classmethod
    def train(cls, training: Training[OptionsT]) -> "Model[OptionsT]":
        population = training.population
        cls.require_sensor(population.layout)
        if len(population.activities) < 2 and (cls.needs_population or len(population)):
            raise InputError("too_little_data", "Training needs recordings of two or more activities.")
        return training.model(_require_converged(cls._train(training)))

    def personalise(
        self,
        support: Mapping[str, Signal | ArrayLike] | Sequence[Recording] | LabelledWindows,
        kinds: Mapping[str, Kind] | None = None,
    ) -> PersonalModel:
        """Adapt to one person, given a signal of each activity, their recordings oldest first, or labelled windows.

        Each activity's kind is found from its signals, unless `kinds` gives it.
        """
        from kinetune_ml.repetitions.examples import build_repertoire  # Loads numba.

        if wrong := [kind for kind in (kinds or {}).values() if kind not in get_args(Kind)]:
            raise InputError("bad_options", f"There is no kind {wrong[0]!r}. Choose from {', '.join(get_args(Kind))}.")
        if isinstance(support, LabelledWindows):
            personal, recordings = self.adapt(support), support.recordings(self.layout)
        else:
            recordings = recordings_of("", support, self.layout) if isinstance(support, Mapping) else list(support)
            personal = self.adapt(label_windows(recordings, self.layout))
        signals = {name: [each.signal for each in recordings if each.activity == name] for name in personal.activities}
        return personal.with_repertoire(build_repertoire(personal, signals, kinds or {}))

    def adapt(self, support: LabelledWindows) -> PersonalModel:
        """Personalise the window classifier alone. The result predicts, but cannot analyse a session."""
        self.require_windows(support.values)
        activities = support.activities
        if self.fixed_head and (new := [name for name in activities if name not in self.activities]):
            raise InputError(
                "untrained_activity",
                f"{self.name} was not trained on {', '.join(map(repr, new))}. Train again with recordings of it.",
            )
        per_activity = min(self.support_cap, max(3, _MAX_SUPPORT_WINDOWS // len(activities)))
        support = support.thinned(per_activity)
        labels = support.labels(activities)
        weights = _require_converged(self._personalise(Support(support.values, labels, activities)))
        memory = NoveltyMemory.fit(support.values, labels, self.layout)
        return PersonalModel(self, activities, weights | memory.to_weights())

    def for_anyone(self) -> PersonalModel:
        """Return the population's model with no personalisation, over all its activities."""
        if self.needs_support or not self.activities:
            raise InputError("no_support", f"{self.name} cannot predict without a support set.")
        return PersonalModel(self, self.activities, self._weights_without_support)

    @cached_property
    def _weights_without_support(self) -> Weights:
        nothing = np.empty((0, self.layout.window_samples, self.layout.sensor.width), np.float32)
        return self._personalise(Support(nothing, np.empty(0, np.int64), self.activities))

    def positions(self, activities: tuple[str, ...]) -> Array:
        """Return each activity's index among the population's activities, or -1 if it is new."""
        return np.array([self.activities.index(each) if each in self.activities else -1 for each in activities])

    def require_windows(self, windows: Array) -> None:
        expected = (self.layout.window_samples, self.layout.sensor.width)
        if windows.shape[1:] != expected or not len(windows):
            raise InputError(
                "wrong_shape",
                f"Expected windows of shape (n, {expected[0]}, {expected[1]}), got {windows.shape}.",
            )
        require_finite(windows, "windows")

    def to_bytes(self) -> bytes:
        """Serialise the model, without pickle. `load_model` reads it."""
        header = {
            "method": self.name,
            "layout": self.layout.model_dump(mode="json"),
            "activities": self.activities,
            "options": self.options.model_dump(mode="json"),
            "seed": self.seed,
            "calibration": vars(self.calibration),
        }
        return pack(header, self.weights)

    def load_personal(self, data: bytes) -> PersonalModel:
        """Read what `PersonalModel.to_bytes` wrote."""
        header, weights = unpack(data)
        if header.get("built_from") != self.fingerprint:
            raise InputError("not_a_model", "This is not a personal model built from this model.")
        return PersonalModel(self, tuple(header["activities"]), weights)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the trained model, which ties each personal model to the one that it was built from."""
        digest = blake2b(f"{self.name} {self.seed} {self.activities}".encode(), digest_size=16)
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        return f"<{self.name} model of {len(self.activities)} activities>"


def population_scores(scores: Array, known: Array) -> Array:
    """Select a person's columns from the population's scores (n, its activities).

    `known` is the `Model.positions` of the person's activities. An unseen activity gets the highest known score.
    """
    if (known < 0).all():
        return np.zeros((len(scores), len(known)))
    own = scores[:, known]
    return np.where(known >= 0, own, own.max(axis=1, keepdims=True, where=known >= 0, initial=-np.inf))


def _require_converged(weights: Weights) -> Weights:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("diverged", "Learning diverged. Train with a lower learning rate.")
    return weights
