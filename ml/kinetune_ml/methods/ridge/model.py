"""Ridge regression on motion features: a population prior, and its exact update with the support.

With standardised features `Z` and targets `Y` (one-hot, less 1/C), the population gives

    P = (Z'Z / n + penalty I)^-1        W = P Z'Y / n

from sums alone, so people are streamed. Enrolment treats `(W, P)` as a Gaussian prior:

    V + P S' (S P S' + noise)^-1 (Ys - S V)        V = W / 2

where `S` holds the support windows and varied copies of them. `W` is fitted with a smaller penalty than `P`, and
then halved, since it fits the population's own people far better than it will a stranger. With no population,
`W = 0` and `P = I`. Everyone's signals are first turned to the way that the population usually wears the sensor.

A window's score is that regression's output, less a share of its log distance to the activity in `activity_space`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

import numpy as np
from pydantic import Field
from scipy.linalg import lapack

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.augmentation import CopyKind, augment, copies_by_kind
from kinetune_ml.features.feature_rate import at_feature_rate
from kinetune_ml.features.motion import Extractor
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.methods.novelty.kernel import doubt, log_mahalanobis
from kinetune_ml.methods.ridge.orientation import Moments, fit_usual_orientation, rotation_to_usual
from kinetune_ml.methods.ridge.space import activity_space, precisions
from kinetune_ml.signals.layout import Frozen, Layout, MotionSensor
from kinetune_ml.signals.population import Population, averaging_matrix

#: Biases, scales and the usual way of wearing are read from this many people, and this many windows.
_SURVEYED_PEOPLE, _SURVEYED_WINDOWS = 40, 600
#: Rows of `S`. Enrolment is cubic in them.
_SUPPORT_ROWS = 480
_SHARPNESS, _DISTANCE_WEIGHT = 8, 0.14
#: How many people-and-activities `activity_space` is found from.
_MOST_CENTRES = 300
_STRENGTH_WEIGHT, _DOUBT_LEVEL, _DOUBT_SCALE = 4.3, 7.0, 1.5


_HALF, _NEAR_HALF = CopyKind(speed=0.1, size=0.3, part=0.5), CopyKind(turn=0.25, part=0.5, weight=2.5)
_POPULATION_COPIES = (CopyKind(), CopyKind(speed=0.2, size=0.3), CopyKind(speed=0.2, size=0.3))
_SUPPORT_COPIES = (CopyKind(), _HALF, _NEAR_HALF, _HALF, CopyKind(speed=0.2, size=0.3), _HALF)


class RidgeOptions(Frozen):
    penalty: float = Field(default=0.12, ge=0.001, le=1000)
    prior_penalty: float = Field(default=0.02, ge=0.001, le=1000)
    prior_share: float = Field(
        default=0.5, ge=0, le=1, description="Of the population's fit, that a person starts from."
    )
    noise: float = Field(default=2.0, gt=0, le=1000, description="How loosely the copies of the support are fitted.")
    original_weight: float = Field(default=12, gt=0, le=1000, description="Of a support window, against a copy.")
    degrees: float = Field(default=42, ge=0, le=180, description="The most that a copy is turned.")
    copies: int = Field(default=7, ge=0, le=20, description="Of each population window.")
    max_windows: int = Field(default=20, ge=1, le=10_000, description="Of each person and activity.")
    align: bool = True


class Ridge(Model[RidgeOptions]):
    name = "ridge"
    options_type = RidgeOptions
    sensors = ("motion",)
    needs_support = False
    needs_population = False

    @classmethod
    def _train(cls, training: Training[RidgeOptions]) -> Weights:
        population, options, rng = training.population, training.options, training.rng
        if not len(population):
            return {}
        sensor, count = _sensor(population.layout), len(population.activities)
        usual, sample = _survey(population, options, rng)
        weights = usual | _fit_features(sample, sensor, options, rng)

        size, total = len(weights["centre"]), 0
        gram, sums = np.zeros((size, size), np.float32), np.zeros((size, count), np.float32)
        centres: list[Array] = []
        for number, (windows, labels) in enumerate(_people(population, population.people, options.max_windows)):
            windows = windows @ _turn(windows, labels, count, usual, sensor, options)
            copies = augment(windows, options.copies, _POPULATION_COPIES, options.degrees, sensor, rng)
            rows, labels = _standardised(copies, weights), np.resize(labels, len(copies))
            gram += rows.T @ rows
            sums += rows.T @ _targets(labels, count, count)
            total += len(rows)
            if len(centres) < _MOST_CENTRES:
                centres.extend(averaging_matrix(labels) @ rows)
            training.report(number + 1, len(population) + 1, None)

        gram /= total
        prior = lapack.spotrs(_factor(gram, options.prior_penalty), sums / total, lower=True)[0]
        lower, _ = lapack.spotri(_factor(gram, options.penalty), lower=True, overwrite_c=True)
        covariance = np.ascontiguousarray(lower.T + np.tril(lower, -1))
        space = activity_space(np.array(centres), covariance) * weights["scale"][:, None]
        weights |= {"covariance": covariance, "prior": np.ascontiguousarray(prior), "space": space}
        training.report(1, 1, lambda: weights)
        return weights

    def _personalise(self, support: Support) -> Weights:
        options, sensor, rng = self.options, _sensor(self.layout), np.random.default_rng(self.seed)
        windows, known = at_feature_rate(support.windows, self.layout), self.positions(support.activities)
        if self.weights:
            own, weights = {}, self.weights
            own["turn"] = _turn(windows, known[support.labels], len(self.activities), weights, sensor, options)
            fitted = np.where(known >= 0, weights["prior"][:, known], 0)
        else:
            own = weights = _fit_features(windows, sensor, options, rng)
            own["turn"] = np.eye(sensor.width, dtype=np.float32)
            fitted = np.zeros((len(weights["centre"]), len(known)), np.float32)

        if len(windows):
            count = int(np.clip(_SUPPORT_ROWS // len(windows) - 1, 4, 33))
            copies = augment(windows @ own["turn"], count, _SUPPORT_COPIES, options.degrees, sensor, rng)
            rows = _standardised(copies, weights)
            labels, prior = np.resize(support.labels, len(rows)), options.prior_share * fitted
            row_weights = _row_weights(support.labels, count, options)
            fitted = self._updated(prior, rows, labels, row_weights)
            if self.weights:
                points = rows @ (weights["space"] / weights["scale"][:, None]) + weights["centre"] @ weights["space"]
                own["places"] = averaging_matrix(support.labels) @ points[: len(windows)]
                own["precisions"] = precisions(points - own["places"][labels], labels, row_weights)

        folded = (fitted * weights["scale"][:, None]).astype(np.float32)
        return own | {"weight": folded, "bias": -weights["centre"] @ folded}

    def _updated(self, prior: Array, rows: Array, labels: Array, row_weights: Array) -> Array:
        spread = rows @ self.weights["covariance"] if self.weights else rows
        kernel = spread @ rows.T
        kernel[np.diag_indices(len(rows))] += self.options.noise * (kernel.diagonal().mean() + 1) / row_weights
        targets = _targets(labels, prior.shape[1], len(self.activities) or prior.shape[1])
        # SciPy has a BLAS of its own, whose threads would fight NumPy's for the cores.
        return prior + spread.T @ np.linalg.solve(kernel, targets - rows @ prior)

    def _score(self, personal: Weights, windows: Array) -> Array:
        return self._score_and_doubt(personal, windows)[0]

    def _score_and_doubt(self, personal: Weights, windows: Array) -> tuple[Array, Array | None]:
        """A window is in doubt if its best output is weak, and it lies far from that activity and the next nearest."""
        extractor = Extractor.stored_in(self.weights or personal)
        features = extractor(at_feature_rate(windows, self.layout) @ personal["turn"])
        outputs = features @ personal["weight"] + personal["bias"]
        if "places" not in personal:
            return _SHARPNESS * outputs, None
        distances = log_mahalanobis(features @ self.weights["space"], personal["places"], personal["precisions"])
        doubts = doubt(outputs, distances, _STRENGTH_WEIGHT / (1 - 1 / len(self.activities)))
        return _SHARPNESS * (outputs - _DISTANCE_WEIGHT * distances), _DOUBT_LEVEL + _DOUBT_SCALE * doubts

    def _score_as_population(self, personal: Weights, windows: Array) -> Array:
        if not self.weights:
            return np.empty((len(windows), 0))
        return (
            _standardised(at_feature_rate(windows, self.layout) @ personal["turn"], self.weights)
            @ self.weights["prior"]
        )


def _sensor(layout: Layout) -> MotionSensor:
    assert isinstance(layout.sensor, MotionSensor)
    return layout.sensor


def _people(population: Population, people: Iterable[str], most: int) -> Iterator[tuple[Array, Array]]:
    for own in map(population.load, people):
        own = own.subsample(most)
        yield at_feature_rate(own.values, population.layout), own.labels(population.activities)


def _survey(population: Population, options: RidgeOptions, rng: np.random.Generator) -> tuple[Weights, Array]:
    """The usual way of wearing the sensor, and a sample of windows turned to it."""
    sensor, activities = _sensor(population.layout), population.activities
    people = rng.permutation(population.people)[:_SURVEYED_PEOPLE].tolist()
    moments, samples = [], []
    for windows, labels in _people(population, people, options.max_windows):
        moments.append(Moments.of(windows, labels, len(activities), sensor))
        samples.append(rng.permutation(windows)[: _SURVEYED_WINDOWS // len(people)].copy())
    usual = fit_usual_orientation(moments)
    if options.align:
        samples = [own @ rotation_to_usual(each, usual, sensor) for own, each in zip(samples, moments, strict=True)]
    return usual, np.concatenate(samples)


def _turn(
    windows: Array, labels: Array, count: int, usual: Weights, sensor: MotionSensor, options: RidgeOptions
) -> Array:
    if not options.align:
        return np.eye(sensor.width, dtype=np.float32)
    return rotation_to_usual(Moments.of(windows, labels, count, sensor), usual, sensor)


def _fit_features(sample: Array, sensor: MotionSensor, options: RidgeOptions, rng: np.random.Generator) -> Weights:
    varied = augment(sample, max(1, 120 // len(sample)), _POPULATION_COPIES[::-1], options.degrees, sensor, rng)
    extractor = Extractor.fitted(varied[:: 1 + len(varied) // _SURVEYED_WINDOWS].copy(), sensor, rng)
    features = extractor(varied)
    return asdict(extractor) | {"centre": features.mean(axis=0), "scale": 1 / (features.std(axis=0) + 0.01)}


def _row_weights(labels: Array, count: int, options: RidgeOptions) -> Array:
    """The copies of a window weigh the same together, however many they are. So do the windows of an activity."""
    copies = np.array([kind.weight for kind in copies_by_kind(count, _SUPPORT_COPIES).elements()])
    counts = np.bincount(labels)
    return np.outer([options.original_weight, *(12 * copies / copies.sum())], counts.mean() / counts[labels]).ravel()


def _factor(gram: Array, penalty: float) -> Array:
    penalised = gram.copy().T
    penalised[np.diag_indices(len(gram))] += penalty
    return lapack.spotrf(penalised, lower=True, overwrite_a=True)[0]


def _standardised(windows: Array, weights: Weights) -> Array:
    features = Extractor.stored_in(weights)(windows)
    features -= weights["centre"]
    features *= weights["scale"]
    return features


def _targets(labels: Array, columns: int, activities: int) -> Array:
    return np.eye(columns, dtype=np.float32)[labels] - 1 / activities
