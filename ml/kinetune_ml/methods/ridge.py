"""Ridge regression on motion features: a population prior, and its exact update with the support.

With standardised features `Z` and targets `Y` (one-hot, less 1/C), the population gives

    P = (Z'Z / n + penalty I)^-1        W = P Z'Y / n

from sums alone, so people are streamed. Enrolment treats `(W, P)` as a Gaussian prior:

    W + P S' (S P S' + noise)^-1 (Ys - S W)

where `S` holds the support windows and varied copies of them. With no population, `W = 0` and `P = I`.
Everyone's signals are first turned to the way that the population usually wears the sensor.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

import numpy as np
from pydantic import Field
from scipy.linalg import blas, lapack

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.layout import Frozen, Layout, MotionSensor
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.motion.features import Extractor, at_feature_rate
from kinetune_ml.motion.variations import Variation
from kinetune_ml.motion.wearing import Moments, turn_to_usual, usual_wearing
from kinetune_ml.population import Population

#: Biases, scales and the usual way of wearing are read from this many people, and this many windows.
_SURVEYED_PEOPLE, _SURVEYED_WINDOWS = 40, 600
#: Rows of `S`. Enrolment is cubic in them.
_SUPPORT_ROWS = 460
_SHARPNESS = 8


class RidgeOptions(Frozen):
    penalty: float = Field(default=0.15, gt=0, le=1000)
    noise: float = Field(default=2.0, gt=0, le=1000, description="How loosely the copies of the support are fitted.")
    original_weight: float = Field(default=12, gt=0, le=1000, description="Of a support window, against a copy.")
    degrees: float = Field(default=42, ge=0, le=180, description="The most that a copy is turned.")
    copies: int = Field(default=3, ge=0, le=20, description="Of each population window.")
    max_windows: int = Field(default=30, ge=1, le=10_000, description="Of each person and activity.")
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

        size = len(weights["centre"])
        gram, sums, total = np.zeros((size, size), np.float32, order="F"), np.zeros((size, count)), 0
        for number, (windows, labels) in enumerate(_people(population, population.people, options.max_windows)):
            windows = windows @ _turn(windows, labels, count, usual, sensor, options)
            rows = _standardised(_with_copies(windows, options.copies, sensor, options, rng, speed=0.2), weights)
            gram = blas.ssyrk(1, rows.T, 1, gram, lower=True, overwrite_c=True)
            sums += rows.T @ _targets(np.resize(labels, len(rows)), count, count)
            total += len(rows)
            training.report(number + 1, len(population) + 1, None)

        gram /= total
        gram[np.diag_indices(size)] += options.penalty
        factor, _ = lapack.spotrf(gram, lower=True, overwrite_a=True)
        lower, _ = lapack.spotri(factor, lower=True, overwrite_c=True)
        covariance = np.ascontiguousarray(lower.T + np.tril(lower, -1))
        weights |= {"covariance": covariance, "prior": covariance @ (sums / total).astype(np.float32)}
        training.report(1, 1, lambda: weights)
        return weights

    def _personalise(self, support: Support) -> Weights:
        options, sensor, rng = self.options, _sensor(self.layout), np.random.default_rng(self.seed)
        windows, known = at_feature_rate(support.windows, self.layout), self.positions(support.activities)
        if self.weights:
            own, weights = {}, self.weights
            turn = _turn(windows, known[support.labels], len(self.activities), weights, sensor, options)
            prior = np.where(known >= 0, weights["prior"][:, known], 0)
        else:
            own = weights = _fit_features(windows, sensor, options, rng)
            turn = np.eye(sensor.width, dtype=np.float32)
            prior = np.zeros((len(weights["centre"]), len(known)), np.float32)

        if len(windows):
            copies = int(np.clip(_SUPPORT_ROWS // len(windows) - 1, 3, 30))
            rows = _standardised(_with_copies(windows @ turn, copies, sensor, options, rng, speed=0.1), weights)
            spread = rows @ weights["covariance"] if self.weights else rows
            kernel = spread @ rows.T
            # An activity's windows weigh the same together, however many they are.
            counts = np.bincount(support.labels)
            weight = np.outer([options.original_weight, *[8 / copies] * copies], counts.mean() / counts[support.labels])
            kernel[np.diag_indices(len(rows))] += options.noise * (kernel.diagonal().mean() + 1) / weight.ravel()
            targets = _targets(np.resize(support.labels, len(rows)), len(known), len(self.activities) or len(known))
            # SciPy has a BLAS of its own, whose threads would fight NumPy's for the cores.
            prior = prior + spread.T @ np.linalg.solve(kernel, targets - rows @ prior)

        folded = (prior * weights["scale"][:, None]).astype(np.float32)
        return own | {"turn": turn, "weight": folded, "bias": -weights["centre"] @ folded}

    def _score(self, personal: Weights, windows: Array) -> Array:
        extractor = Extractor.stored_in(self.weights or personal)
        features = extractor(at_feature_rate(windows, self.layout) @ personal["turn"])
        return _SHARPNESS * (features @ personal["weight"] + personal["bias"])

    def _doubt(self, logits: Array) -> Array:
        """How far the regression's outputs are from any target."""
        outputs = logits / _SHARPNESS + 1 / (len(self.activities) or logits.shape[1])
        return np.sqrt(np.maximum(np.vecdot(outputs, outputs) - 2 * outputs.max(axis=1) + 1, 0))


def _sensor(layout: Layout) -> MotionSensor:
    assert isinstance(layout.sensor, MotionSensor)
    return layout.sensor


def _people(population: Population, people: Iterable[str], most: int) -> Iterator[tuple[Array, Array]]:
    for own in map(population.load, people):
        own = own.thinned(most)
        yield at_feature_rate(own.values, population.layout), own.labels(population.activities)


def _survey(population: Population, options: RidgeOptions, rng: np.random.Generator) -> tuple[Weights, Array]:
    """The usual way of wearing the sensor, and a sample of windows turned to it."""
    sensor, activities = _sensor(population.layout), population.activities
    people = rng.permutation(population.people)[:_SURVEYED_PEOPLE].tolist()
    moments, samples = [], []
    for windows, labels in _people(population, people, options.max_windows):
        moments.append(Moments.of(windows, labels, len(activities), sensor))
        samples.append(rng.permutation(windows)[: _SURVEYED_WINDOWS // len(people)].copy())
    usual = usual_wearing(moments)
    if options.align:
        samples = [own @ turn_to_usual(each, usual, sensor) for own, each in zip(samples, moments, strict=True)]
    return usual, np.concatenate(samples)


def _turn(
    windows: Array, labels: Array, count: int, usual: Weights, sensor: MotionSensor, options: RidgeOptions
) -> Array:
    if not options.align:
        return np.eye(sensor.width, dtype=np.float32)
    return turn_to_usual(Moments.of(windows, labels, count, sensor), usual, sensor)


def _fit_features(sample: Array, sensor: MotionSensor, options: RidgeOptions, rng: np.random.Generator) -> Weights:
    varied = _with_copies(sample, max(1, 120 // len(sample)), sensor, options, rng, speed=0.1)
    extractor = Extractor.fitted(varied[:: 1 + len(varied) // _SURVEYED_WINDOWS].copy(), sensor, rng)
    features = extractor(varied)
    return asdict(extractor) | {"centre": features.mean(axis=0), "scale": 1 / (features.std(axis=0) + 0.01)}


def _with_copies(
    windows: Array, copies: int, sensor: MotionSensor, options: RidgeOptions, rng: np.random.Generator, speed: float
) -> Array:
    """The windows, then each round of copies of them. A third of the copies are only turned."""
    plain = np.tile(windows, (copies // 3, 1, 1))
    changed = np.tile(windows, (copies - copies // 3, 1, 1))
    parts = (plain, Variation(options.degrees)), (changed, Variation(options.degrees, speed, size=0.3))
    return np.concatenate([windows, *(variation.apply(part, sensor, rng) for part, variation in parts if len(part))])


def _standardised(windows: Array, weights: Weights) -> Array:
    features = Extractor.stored_in(weights)(windows)
    features -= weights["centre"]
    features *= weights["scale"]
    return features


def _targets(labels: Array, columns: int, activities: int) -> Array:
    return np.eye(columns, dtype=np.float32)[labels] - 1 / activities
