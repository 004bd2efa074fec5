"""DTW templates (Seto, Zhang and Zhou, arXiv 1512.06747), personalised with the support set's own windows.

A window's distances to the population's templates go through PCA and a linear SVM. To each activity's margin
is added `-log` of the distance to the person's nearest template of it.
"""

from dataclasses import dataclass, replace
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
from kinetune_ml.methods.linear_svm import LinearSvm, fit_linear_svm
from kinetune_ml.methods.validation.folds import Fold, make_folds, score_model
from kinetune_ml.methods.validation.protocols import population as without_support
from kinetune_ml.named_arrays import NamedArrays, StoredAs
from kinetune_ml.signals.layout import Frozen
from kinetune_ml.signals.population import Population
from kinetune_ml.warping import kernel, templates
from kinetune_ml.warping.distances import TemplateBank

#: Folds of the cross-validation that chooses among several settings.
_FOLDS = 3
#: Turns SVM margins into logits. Calibration refines this with a temperature.
_LOGIT_SCALE = 3


def _as_list(given: Any) -> Any:
    """Accept one value, a list, or on a command line `0.25/0.5`."""
    if isinstance(given, str):
        return given.split("/")
    return given if isinstance(given, list | tuple) else [given]


_OneOrMore = (BeforeValidator(_as_list), Field(min_length=1, max_length=8))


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


@dataclass(eq=False)
class DtwSettings(NamedArrays):
    """One value of each of the options that cross-validation can choose."""

    cut: float
    band: int
    shifts: int

    def usable_shifts(self, series: Array) -> int:
        """Return `shifts`, limited so that a shift leaves at least half of each series."""
        return min(self.shifts, ceil(series.shape[1] / 2))

    def distances(self, series: Array, bank: TemplateBank) -> Array:
        return bank.distances(series, self.band, self.usable_shifts(series))


@dataclass(eq=False, repr=False)
class LabelledTemplates(NamedArrays):
    """Templates (n, time, channels), sorted by their activities' `labels`."""

    series: Annotated[Array, StoredAs("templates")]
    labels: Array


@dataclass(eq=False, repr=False)
class DtwPopulation(NamedArrays):
    """What training learns. A model that was trained on no one has only its settings."""

    settings: DtwSettings
    templates: LabelledTemplates | None = None
    #: Classifies a window by its log distances to the templates.
    svm: LinearSvm | None = None


@dataclass(eq=False, repr=False)
class DtwPerson(NamedArrays):
    """The support windows as templates, and the `Model.positions` of the person's activities."""

    templates: LabelledTemplates
    positions: Annotated[Array, StoredAs("known")]


class Dtw(Model[DtwOptions]):
    name = "dtw"
    options_type = DtwOptions
    needs_support = False
    needs_population = False
    holds_signals = True

    @cached_property
    def _population(self) -> DtwPopulation:
        return DtwPopulation.from_weights(self.weights)

    @cached_property
    def _bank(self) -> TemplateBank:
        assert self._population.templates
        return TemplateBank(self._population.templates.series)

    @classmethod
    def _train(cls, training: Training[DtwOptions]) -> Weights:
        options, population = training.options, training.population
        grid = [DtwSettings(*each) for each in product(options.cut, options.band, options.shifts)]
        if not len(population):
            return DtwPopulation(grid[0]).to_weights()
        settings = cls._cross_validate(training, grid) if len(grid) > 1 else grid[0]
        weights = _fit(population, options, settings, training.rng).to_weights()
        training.report(1, 1, lambda: weights)
        return weights

    @classmethod
    def _cross_validate(cls, training: Training[DtwOptions], grid: list[DtwSettings]) -> DtwSettings:
        """Return the settings that are most accurate on held-out training people."""
        options, population = training.options, training.population
        folds = make_folds(population, min(_FOLDS, len(population)))

        def accuracy(settings: DtwSettings, fold: Fold) -> float:
            weights = _fit(fold.train, options, settings, training.rng).to_weights()
            model = cls(population.layout, fold.train.activities, options, training.seed, weights)
            return score_model(model, fold, without_support).accuracy

        accuracies = []
        for number, settings in enumerate(grid, start=1):
            accuracies.append(fmean(accuracy(settings, fold) for fold in folds))
            training.report(number, len(grid) + 1, None)
        return grid[accuracies.index(max(accuracies))]

    def _personalise(self, support: Support) -> Weights:
        order = np.argsort(support.labels, kind="stable")
        own = LabelledTemplates(short_series(support.windows[order], self.layout), support.labels[order])
        return DtwPerson(own, self.positions(support.activities)).to_weights()

    def _score(self, personal: Weights, windows: Array) -> Array:
        person, settings = DtwPerson.from_weights(personal), self._population.settings
        series = short_series(windows, self.layout)
        scores = np.zeros((len(series), len(person.positions)))
        if svm := self._population.svm:
            margins = svm.margins(_log_distances(settings.distances(series, self._bank)))
            scores += population_scores(margins, person.positions)
        if len(person.templates.labels):
            distances = settings.distances(series, TemplateBank(person.templates.series))
            activity_starts = np.flatnonzero(np.diff(person.templates.labels, prepend=-1))
            nearest = np.minimum.reduceat(distances, activity_starts, axis=1)
            scores -= self.options.personal_weight * _log_distances(nearest)
        return _LOGIT_SCALE * scores

    def _templates(self, personal: Weights | None, activities: tuple[str, ...]) -> list[Template]:
        own = self._population.templates if personal is None else DtwPerson.from_weights(personal).templates
        if own is None:
            return []
        return [
            Template("population" if personal is None else "personal", number, activities[label], samples)
            for number, (samples, label) in enumerate(zip(own.series, own.labels, strict=True))
        ]

    def _explain(self, window: Array, among: list[Template]) -> Explanation:
        settings = self._population.settings
        [series] = short_series(window[None], self.layout)
        [distances] = settings.distances(series[None], TemplateBank(np.stack([each.samples for each in among])))
        nearest = among[distances.argmin()]
        return Explanation(nearest, float(distances.min()), series, _align(series, nearest.samples, settings))

    @property
    def details(self) -> dict[str, Any]:
        population = self._population
        return vars(population.settings) | {
            "templates": len(population.templates.labels) if population.templates else 0
        }


def _align(series: Array, template: Array, settings: DtwSettings) -> Array:
    """Return the warping path (n, 2) between a series and a template, at the shift that fits best."""
    length = len(series)

    def overlap(offset: int) -> tuple[Array, Array]:
        ahead, behind = max(offset, 0), max(-offset, 0)
        return series[ahead : length - behind], template[behind : length - ahead]

    def distance(offset: int) -> float:
        own, other = overlap(offset)
        return TemplateBank(other[None]).distances(own[None], settings.band).item() * length / len(own)

    smallest_first = sorted(range(1 - settings.shifts, settings.shifts), key=abs)
    offset = min(smallest_first, key=distance)
    own, other = overlap(offset)
    path = kernel.best_path(np.ascontiguousarray(own), np.ascontiguousarray(other), settings.band)
    return path + np.array([max(offset, 0), max(-offset, 0)])


def _fit(population: Population, options: DtwOptions, settings: DtwSettings, rng: np.random.Generator) -> DtwPopulation:
    """Build the templates, and fit the SVM on the distances to them.

    It takes two passes over the people, so that memory holds only a bounded sample and each window's distances.
    """
    by_activity = []
    for series in _sample(population, options.max_clustered, rng):
        if options.drop_flat and not (flat := templates.is_flat(series)).all():
            series = series[~flat]
        distances = templates.pairwise(series, settings.band, settings.usable_shifts(series))
        by_activity.append(templates.clusters(series, distances, settings.cut, options.redundancy))
    labels, chosen = zip(*templates.largest(by_activity, options.max_templates), strict=True)
    averages = np.array([cluster.average(options.averaging, settings.band) for cluster in chosen], np.float32)

    bank, features, truth = TemplateBank(averages), [], []
    for own in population:
        features.append(_log_distances(settings.distances(short_series(own.values, population.layout), bank)))
        truth.append(own.labels(population.activities))
    return DtwPopulation(
        settings=replace(settings, shifts=settings.usable_shifts(averages)),
        templates=LabelledTemplates(averages, np.array(labels)),
        svm=fit_linear_svm(np.concatenate(features), np.concatenate(truth), options.penalty),
    )


def _sample(population: Population, limit: int, rng: np.random.Generator) -> list[Array]:
    """Return up to `limit` series of each activity, by reservoir sampling: those with the lowest random keys."""
    pools: dict[str, tuple[Array, Array]] = {}
    for own in population:
        series = short_series(own.values, population.layout)
        for activity in own.activities:
            fresh = series[own.activity == activity]
            keys, pool = pools.get(activity, (np.empty(0), fresh[:0]))
            keys = np.concatenate([keys, rng.random(len(fresh))])
            pool = np.concatenate([pool, fresh])
            kept = np.argsort(keys)[:limit]
            pools[activity] = keys[kept], pool[kept]
    return [pools[activity][1] for activity in population.activities]


def _log_distances(distances: Array) -> Array:
    """Take logs, so that small distances between still postures count as much as large ones between movements."""
    return np.log(distances + 1e-3)
