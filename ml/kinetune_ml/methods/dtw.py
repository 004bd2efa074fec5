"""DTW templates (Seto, Zhang and Zhou, arXiv 1512.06747), personalised with the support set's own windows.

A window's distances to the population's templates go through PCA and a linear SVM. To each activity's margin
is added `-log` of the distance to the person's nearest template of it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import ceil
from statistics import fmean
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.reductions import short_series
from kinetune_ml.methods.contract import Model, Support, Training, population_scores
from kinetune_ml.methods.explanations import Explanation, Template
from kinetune_ml.methods.linear_svm import fit_linear_svm, svm_margins
from kinetune_ml.methods.validation.folds import Fold, make_folds, score_model
from kinetune_ml.methods.validation.protocols import population as without_support
from kinetune_ml.signals.layout import Frozen
from kinetune_ml.signals.population import Population
from kinetune_ml.warping import kernel, templates
from kinetune_ml.warping.distances import TemplateBank

_FOLDS = 3
_SHARPNESS = 3


def _candidates(given: Any) -> Any:
    """One value, a list, or on a command line `0.25/0.5`."""
    return given.split("/") if isinstance(given, str) else given if isinstance(given, list | tuple) else [given]


_OneOrMore = (BeforeValidator(_candidates), Field(min_length=1, max_length=8))


class DtwOptions(Frozen):
    """Where `cut`, `band` or `shifts` lists several values, cross-validation over the training people chooses."""

    cut: Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], *_OneOrMore] = (0.25,)
    band: Annotated[tuple[Annotated[int, Field(ge=0, le=128)], ...], *_OneOrMore] = (16,)
    shifts: Annotated[tuple[Annotated[int, Field(ge=1, le=64)], ...], *_OneOrMore] = (1,)
    averaging: templates.Averaging = "dba"
    drop_flat: bool = False
    redundancy: float = Field(default=0.25, ge=0, le=1)
    max_templates: int = Field(default=220, ge=2, le=4000)
    max_clustered: int = Field(default=1500, ge=2, le=5000, description="Windows of each activity.")
    penalty: float = Field(default=0.1, gt=0, le=1000, description="The SVM's C.")
    personal_weight: float = Field(default=3, ge=0, le=100)


@dataclass(frozen=True)
class _Choice:
    cut: float
    band: int
    shifts: int


class Dtw(Model[DtwOptions]):
    name = "dtw"
    options_type = DtwOptions
    needs_support = False
    needs_population = False
    holds_signals = True

    @classmethod
    def _train(cls, training: Training[DtwOptions]) -> Weights:
        options, population = training.options, training.population
        choices = [_Choice(*each) for each in product(options.cut, options.band, options.shifts)]
        if not len(population):
            return _as_weights(choices[0])
        folds = make_folds(population, min(_FOLDS, len(population))) if len(choices) > 1 else []

        def accuracy(choice: _Choice, fold: Fold) -> float:
            weights = _fit(fold.train, options, choice, training.rng)
            model = cls(population.layout, fold.train.activities, options, training.seed, weights)
            return score_model(model, fold, without_support).accuracy

        accuracies = dict.fromkeys(choices, 0.0)
        for number, choice in enumerate(choices if folds else ()):
            accuracies[choice] = fmean(accuracy(choice, fold) for fold in folds)
            training.report(number + 1, len(choices) + 1, None)
        weights = _fit(population, options, max(choices, key=accuracies.__getitem__), training.rng)
        training.report(1, 1, lambda: weights)
        return weights

    def _personalise(self, support: Support) -> Weights:
        order = np.argsort(support.labels, kind="stable")
        series = short_series(support.windows[order], self.layout)
        return {"templates": series, "labels": support.labels[order], "known": self.positions(support.activities)}

    def _score(self, personal: Weights, windows: Array) -> Array:
        series, known = short_series(windows, self.layout), personal["known"]
        scores = np.zeros((len(series), len(known)))
        if self.activities:
            scores += population_scores(
                svm_margins(self.weights, _features(self._distances(series, self._bank))), known
            )
        if len(personal["labels"]):
            distances = self._distances(series, TemplateBank(personal["templates"]))
            starts = np.flatnonzero(np.diff(personal["labels"], prepend=-1))
            scores -= self.options.personal_weight * _features(np.minimum.reduceat(distances, starts, axis=1))
        return _SHARPNESS * scores

    def _templates(self, personal: Weights | None, activities: tuple[str, ...]) -> list[Template]:
        weights = self.weights if personal is None else personal
        pairs = zip(weights.get("templates", ()), weights.get("labels", ()), strict=True)
        return [
            Template("population" if personal is None else "personal", number, activities[label], samples)
            for number, (samples, label) in enumerate(pairs)
        ]

    def _explain(self, window: Array, among: list[Template]) -> Explanation:
        [series] = short_series(window[None], self.layout)
        [distances] = self._distances(series[None], TemplateBank(np.stack([each.samples for each in among])))
        nearest = among[distances.argmin()]
        length, band, shifts = len(series), int(self.weights["band"]), int(self.weights["shifts"])

        def parts(offset: int) -> tuple[Array, Array]:
            ahead, behind = max(offset, 0), max(-offset, 0)
            return series[ahead : length - behind], nearest.samples[behind : length - ahead]

        def distance(offset: int) -> float:
            own, other = parts(offset)
            return TemplateBank(other[None]).distances(own[None], band).item() * length / len(own)

        offset = min(sorted(range(1 - shifts, shifts), key=abs), key=distance)
        path = kernel.best_path(*map(np.ascontiguousarray, parts(offset)), band) + np.array(
            [max(offset, 0), max(-offset, 0)]
        )
        return Explanation(nearest, float(distances.min()), series, path)

    @property
    def details(self) -> dict[str, Any]:
        chosen = {name: self.weights[name].item() for name in ("cut", "band", "shifts")}
        return chosen | {"templates": len(self.weights.get("templates", ()))}

    @cached_property
    def _bank(self) -> TemplateBank:
        return TemplateBank(self.weights["templates"])

    def _distances(self, series: Array, bank: TemplateBank) -> Array:
        return bank.distances(series, int(self.weights["band"]), _usable(int(self.weights["shifts"]), series))


def _fit(population: Population, options: DtwOptions, choice: _Choice, rng: np.random.Generator) -> Weights:
    """Two passes over the people, so that memory holds a bounded sample and each window's distances alone."""
    by_activity = []
    for series in _sample(population, options.max_clustered, rng):
        if options.drop_flat and not (flat := templates.is_flat(series)).all():
            series = series[~flat]
        distances = templates.pairwise(series, choice.band, _usable(choice.shifts, series))
        by_activity.append(templates.clusters(series, distances, choice.cut, options.redundancy))
    labels, chosen = zip(*templates.largest(by_activity, options.max_templates), strict=True)
    averages = np.array([cluster.average(options.averaging, choice.band) for cluster in chosen], np.float32)

    bank, shifts = TemplateBank(averages), _usable(choice.shifts, averages)
    rows = [
        (
            bank.distances(short_series(own.values, population.layout), choice.band, shifts),
            own.labels(population.activities),
        )
        for own in population
    ]
    distances, truth = map(np.concatenate, zip(*rows, strict=True))
    svm = fit_linear_svm(_features(distances), truth, options.penalty)
    return _as_weights(choice) | svm | {"templates": averages, "labels": np.array(labels), "shifts": np.array(shifts)}


def _sample(population: Population, most: int, rng: np.random.Generator) -> list[Array]:
    """Up to `most` series of each activity, drawn evenly from everyone's: those with the lowest random keys."""
    pools: dict[str, tuple[Array, Array]] = {}
    for own in population:
        series = short_series(own.values, population.layout)
        for activity in own.activities:
            fresh = series[own.activity == activity]
            keys, pool = pools.get(activity, (np.empty(0), fresh[:0]))
            keys, pool = np.concatenate([keys, rng.random(len(fresh))]), np.concatenate([pool, fresh])
            kept = np.argsort(keys)[:most]
            pools[activity] = keys[kept], pool[kept]
    return [pools[activity][1] for activity in population.activities]


def _features(distances: Array) -> Array:
    """Logarithms, so that small distances between still postures count as much as large ones between movements."""
    return np.log(distances + 1e-3)


def _usable(shifts: int, series: Array) -> int:
    """A shift always leaves at least half of the series."""
    return min(shifts, ceil(series.shape[1] / 2))


def _as_weights(choice: _Choice) -> Weights:
    return {name: np.array(value) for name, value in vars(choice).items()}
