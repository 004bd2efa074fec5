"""Ridge regression on motion features: a population prior, and its exact update with the support.

With standardised features `Z` and targets `Y` (one-hot, less 1/C), the population gives

    P = (Z'Z / n + penalty I)^-1        W = P Z'Y / n

from sums alone, so people are streamed. Enrolment treats `(W, P)` as a Gaussian prior:

    V + P S' (S P S' + noise)^-1 (Ys - S V)        V = W / 2

where `S` holds the support windows and varied copies of them. `W` is fitted with a smaller penalty than `P`, and
then halved, since it fits the population's own people far better than it will a stranger. With no population,
`W = 0` and `P = I`. Everyone's signals are first rotated to the orientation in which the population wears the sensor.

A window's score is that regression's output, less a share of its log distance to the activity in a discriminant space.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from pydantic import Field
from scipy.linalg import lapack

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.augmentation import CopyKind, augment, copies_by_kind
from kinetune_ml.features.feature_rate import at_feature_rate
from kinetune_ml.features.motion import Extractor
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.methods.ridge.kernel import log_mahalanobis, logits, novelty_scores
from kinetune_ml.methods.ridge.orientation import Moments, UsualOrientation, fit_usual_orientation, rotation_to_usual
from kinetune_ml.methods.ridge.space import discriminant_directions, precisions
from kinetune_ml.methods.ridge.state import ActivityGaussians, RidgePerson, RidgePopulation, ScaledFeatures
from kinetune_ml.signals.layout import Frozen, Layout, MotionSensor
from kinetune_ml.signals.population import Population, averaging_matrix

#: The features and the usual orientation are fitted on a sample of this many people, which bounds their cost.
_SAMPLED_PEOPLE = 40
#: The windows in that sample, over all its people.
_SAMPLED_WINDOWS = 600
#: About how many rows `S` has. The cost of enrolment is cubic in them.
_SUPPORT_ROWS = 480
#: The copies of one support window weigh this much together, beside the option `original_weight`.
_COPIES_WEIGHT = 12
#: The discriminant space is fitted on about this many means, each of one person doing one activity.
_MAX_CLASS_MEANS = 300
#: Turns regression outputs, which span about 1, into logits. Calibration refines this with a temperature.
_LOGIT_SCALE = 8
#: An output is lowered by this for each unit of log distance to the activity.
_DISTANCE_WEIGHT = 0.14
#: In the novelty score, a full-strength output offsets this many units of log distance.
_NOVELTY_OUTPUT_WEIGHT = 4.3
#: The weight of the method's own novelty score, beside that of the coarse features.
_NOVELTY_SCALE = 1.5
#: Added to the method's score, to put it on the scale that the default threshold suits.
_NOVELTY_OFFSET = 7.0

_ROTATED = CopyKind()
_VARIED = CopyKind(speed=0.2, size=0.3)
_HALF = CopyKind(speed=0.1, size=0.3, part=0.5)
_HALF_BARELY_ROTATED = CopyKind(rotation=0.25, part=0.5, weight=2.5)
#: The augmented copies of a window cycle through these kinds.
_POPULATION_COPIES = (_ROTATED, _VARIED, _VARIED)
_SUPPORT_COPIES = (_ROTATED, _HALF, _HALF_BARELY_ROTATED, _HALF, _VARIED, _HALF)


class RidgeOptions(Frozen):
    penalty: float = Field(default=0.12, ge=0.001, le=1000)
    prior_penalty: float = Field(default=0.02, ge=0.001, le=1000)
    prior_share: float = Field(
        default=0.5, ge=0, le=1, description="The share of the population's fit that a person starts from."
    )
    noise: float = Field(default=2.0, gt=0, le=1000, description="How loosely the copies of the support are fitted.")
    original_weight: float = Field(default=12, gt=0, le=1000, description="The weight of a real support window.")
    degrees: float = Field(default=42, ge=0, le=180, description="The most that a copy is rotated.")
    copies: int = Field(default=7, ge=0, le=20, description="Augmented copies of each population window.")
    max_windows: int = Field(default=20, ge=1, le=10_000, description="Windows of each person and activity.")
    align: bool = True


class Ridge(Model[RidgeOptions]):
    name = "ridge"
    options_type = RidgeOptions
    sensors = ("motion",)
    needs_support = False
    needs_population = False

    @cached_property
    def _population(self) -> RidgePopulation | None:
        return RidgePopulation.find_in(self.weights)

    @classmethod
    def _train(cls, training: Training[RidgeOptions]) -> Weights:
        if not len(training.population):
            return {}
        weights = _fit_population(training).to_weights()
        training.report(1, 1, lambda: weights)
        return weights

    def _personalise(self, support: Support) -> Weights:
        options, population = self.options, self._population
        sensor, rng = _motion_sensor(self.layout), np.random.default_rng(self.seed)
        windows, known = at_feature_rate(support.windows, self.layout), self.positions(support.activities)
        if population:
            features = population.features
            rotation = _rotation(windows, known[support.labels], population.orientation, sensor, options)
            weight = np.where(known >= 0, population.prior[:, known], 0)
        else:
            features = _fit_features(windows, sensor, options, rng)
            rotation = np.eye(sensor.width, dtype=np.float32)
            weight = np.zeros((len(features.mean), len(known)), np.float32)

        gaussians = None
        if len(windows):
            copies = int(np.clip(_SUPPORT_ROWS // len(windows) - 1, 4, 33))
            augmented = augment(windows @ rotation, copies, _SUPPORT_COPIES, options.degrees, sensor, rng)
            rows = features.standardise(augmented)
            row_labels = np.resize(support.labels, len(rows))
            row_weights = _row_weights(support.labels, copies, options)
            weight = self._posterior_mean(options.prior_share * weight, rows, row_labels, row_weights)
            if population:
                gaussians = _fit_gaussians(population, support.labels, rows, row_weights)

        raw_weight = (weight * features.scale[:, None]).astype(np.float32)
        return RidgePerson(
            rotation=rotation,
            weight=raw_weight,
            bias=-features.mean @ raw_weight,
            gaussians=gaussians,
            own_features=None if population else features,
        ).to_weights()

    def _posterior_mean(self, prior: Array, rows: Array, labels: Array, row_weights: Array) -> Array:
        """Return the regression (features, activities) after the exact update with the support's rows."""
        cross_covariance = rows @ self._population.covariance if self._population else rows
        kernel = cross_covariance @ rows.T
        kernel[np.diag_indices(len(rows))] += self.options.noise * (kernel.diagonal().mean() + 1) / row_weights
        targets = _targets(labels, prior.shape[1], len(self.activities) or prior.shape[1])
        # SciPy has a BLAS of its own, whose threads would compete with NumPy's for the cores.
        return prior + cross_covariance.T @ np.linalg.solve(kernel, targets - rows @ prior)

    def _score(self, personal: Weights, windows: Array) -> Array:
        return self._score_with_novelty(personal, windows)[0]

    def _score_with_novelty(self, personal: Weights, windows: Array) -> tuple[Array, Array | None]:
        """Return logits and novelty. A novel window has a weak best output, and is far from its nearest activities."""
        population, person = self._population, RidgePerson.from_weights(personal)
        scaled_features = population.features if population else person.own_features
        assert scaled_features
        features = scaled_features.extractor(at_feature_rate(windows, self.layout) @ person.rotation)
        outputs = features @ person.weight + person.bias
        if not (population and person.gaussians):
            return _LOGIT_SCALE * outputs, None

        points = features @ population.projection
        distances = log_mahalanobis(points, person.gaussians.means, person.gaussians.precisions)
        full_output = 1 - 1 / len(self.activities)
        novelty = novelty_scores(
            outputs, distances, _NOVELTY_OUTPUT_WEIGHT / full_output, _NOVELTY_SCALE, _NOVELTY_OFFSET
        )
        return logits(outputs, distances, _DISTANCE_WEIGHT, _LOGIT_SCALE), novelty

    def _score_as_population(self, personal: Weights, windows: Array) -> Array:
        if not (population := self._population):
            return np.empty((len(windows), 0))
        rotated = at_feature_rate(windows, self.layout) @ RidgePerson.from_weights(personal).rotation
        return population.features.standardise(rotated) @ population.prior


def _fit_population(training: Training[RidgeOptions]) -> RidgePopulation:
    """Accumulate `Z'Z` and `Z'Y` one person at a time, and solve for the prior."""
    population, options, rng = training.population, training.options, training.rng
    sensor, activities = _motion_sensor(population.layout), len(population.activities)
    orientation, sample = _sample_population(population, options, rng)
    features = _fit_features(sample, sensor, options, rng)

    size, row_count = len(features.mean), 0
    gram, sums = np.zeros((size, size), np.float32), np.zeros((size, activities), np.float32)
    class_means: list[Array] = []
    for number, (windows, labels) in enumerate(_load_people(population, population.people, options.max_windows)):
        windows = windows @ _rotation(windows, labels, orientation, sensor, options)
        rows = features.standardise(augment(windows, options.copies, _POPULATION_COPIES, options.degrees, sensor, rng))
        labels = np.resize(labels, len(rows))
        gram += rows.T @ rows
        sums += rows.T @ _targets(labels, activities, activities)
        row_count += len(rows)
        if len(class_means) < _MAX_CLASS_MEANS:
            class_means.extend(averaging_matrix(labels) @ rows)
        training.report(number + 1, len(population) + 1, None)

    gram /= row_count
    prior, _ = lapack.spotrs(_cholesky(gram, options.prior_penalty), sums / row_count, lower=True)
    lower, _ = lapack.spotri(_cholesky(gram, options.penalty), lower=True, overwrite_c=True)
    covariance = np.ascontiguousarray(lower.T + np.tril(lower, -1))
    projection = discriminant_directions(np.array(class_means), covariance) * features.scale[:, None]
    return RidgePopulation(features, orientation, np.ascontiguousarray(prior), covariance, projection)


def _motion_sensor(layout: Layout) -> MotionSensor:
    assert isinstance(layout.sensor, MotionSensor)
    return layout.sensor


def _load_people(population: Population, people: Iterable[str], max_windows: int) -> Iterator[tuple[Array, Array]]:
    """Yield each person's windows at the feature rate, and their labels."""
    for person in people:
        own = population.load(person).thinned(max_windows)
        yield at_feature_rate(own.values, population.layout), own.labels(population.activities)


def _sample_population(
    population: Population, options: RidgeOptions, rng: np.random.Generator
) -> tuple[UsualOrientation, Array]:
    """Return the sensor's usual orientation, and a sample of windows that are rotated to it."""
    sensor = _motion_sensor(population.layout)
    people = rng.permutation(population.people)[:_SAMPLED_PEOPLE].tolist()
    moments, samples = [], []
    for windows, labels in _load_people(population, people, options.max_windows):
        moments.append(Moments.of(windows, labels, len(population.activities), sensor))
        samples.append(rng.permutation(windows)[: _SAMPLED_WINDOWS // len(people)].copy())
    usual = fit_usual_orientation(moments)
    if options.align:
        samples = [own @ rotation_to_usual(each, usual, sensor) for own, each in zip(samples, moments, strict=True)]
    return usual, np.concatenate(samples)


def _rotation(
    windows: Array, labels: Array, usual: UsualOrientation, sensor: MotionSensor, options: RidgeOptions
) -> Array:
    """Return the matrix that brings one person's windows to the usual orientation, if the options ask for that."""
    if not options.align:
        return np.eye(sensor.width, dtype=np.float32)
    return rotation_to_usual(Moments.of(windows, labels, usual.activity_count, sensor), usual, sensor)


def _fit_features(
    sample: Array, sensor: MotionSensor, options: RidgeOptions, rng: np.random.Generator
) -> ScaledFeatures:
    """Fit the extractor and the standardisation on a sample of windows and augmented copies of them."""
    copies = max(1, 120 // len(sample))
    augmented = augment(sample, copies, _POPULATION_COPIES[::-1], options.degrees, sensor, rng)
    stride = 1 + len(augmented) // _SAMPLED_WINDOWS
    extractor = Extractor.fit(augmented[::stride].copy(), sensor, rng)
    features = extractor(augmented)
    return ScaledFeatures(extractor, mean=features.mean(axis=0), scale=1 / (features.std(axis=0) + 0.01))


def _fit_gaussians(population: RidgePopulation, labels: Array, rows: Array, row_weights: Array) -> ActivityGaussians:
    """Fit each activity's mean on the real support windows, and its covariance on their copies too.

    `rows` are standardised features: first of the real windows, which have `labels`, and then of the copies.
    """
    features, projection = population.features, population.projection
    points = rows @ (projection / features.scale[:, None]) + features.mean @ projection
    means = averaging_matrix(labels) @ points[: len(labels)]
    row_labels = np.resize(labels, len(rows))
    return ActivityGaussians(means, precisions(points - means[row_labels], row_labels, row_weights))


def _row_weights(labels: Array, copies: int, options: RidgeOptions) -> Array:
    """Return the weight of each support window, and then of each copy.

    The copies of a window weigh the same together, however many they are. So do the windows of an activity.
    """
    copy_weights = np.array([kind.weight for kind in copies_by_kind(copies, _SUPPORT_COPIES).elements()])
    by_copy = [options.original_weight, *(_COPIES_WEIGHT * copy_weights / copy_weights.sum())]
    counts = np.bincount(labels)
    return np.outer(by_copy, counts.mean() / counts[labels]).ravel()


def _cholesky(gram: Array, penalty: float) -> Array:
    """Return the lower Cholesky factor of `gram + penalty I`."""
    penalised = gram.copy().T
    penalised[np.diag_indices(len(gram))] += penalty
    return lapack.spotrf(penalised, lower=True, overwrite_a=True)[0]


def _targets(labels: Array, columns: int, activities: int) -> Array:
    """Return one-hot rows (n, columns), less the chance level for so many activities."""
    return np.eye(columns, dtype=np.float32)[labels] - 1 / activities
