"""MAML^p: model-agnostic meta-learning on person-tasks (Wijekoon and Wiratunga, arXiv 2006.07472)."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Protocol

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.methods.maml import conv, dense
from kinetune_ml.methods.maml.state import MamlParameters, MamlPopulation
from kinetune_ml.methods.networks.encoders import EncoderName, EncoderOptions, ImageShape
from kinetune_ml.methods.networks.inputs import ImageTable
from kinetune_ml.methods.networks.tasks import PersonTask, TaskOptions
from kinetune_ml.named_arrays import NamedArrays


class _Implementation(Protocol):
    """The functions that the modules `dense` and `conv` both have."""

    def layer_shapes(self, image: ImageShape, hidden: int) -> tuple[tuple[int, ...], int]: ...

    def meta_gradient(
        self,
        parameters: list[Tensor],
        images: tuple[Tensor, Tensor],
        labels: tuple[Tensor, Tensor],
        rate: float,
        steps: int,
    ) -> list[Tensor]: ...

    def personalise(
        self, parameters: list[Tensor], images: Tensor, labels: Tensor, rate: float, steps: int
    ) -> NamedArrays: ...

    def score(self, start: MamlParameters, personal: Weights, images: Array) -> Array: ...


_IMPLEMENTATIONS: dict[EncoderName, _Implementation] = {"dense": dense, "conv": conv}


class MamlOptions(EncoderOptions, TaskOptions):
    epochs: int = Field(default=100, ge=1, le=100_000)
    tasks_per_epoch: int = Field(default=32, ge=1, le=128)
    learning_rate: float = Field(default=0.001, gt=0, le=1)
    inner_rate: float = Field(default=0.4, gt=0, le=10)
    inner_steps: int = Field(default=5, ge=0, le=100)
    enrolment_steps: int = Field(default=10, ge=0, le=100)


class Maml(Model[MamlOptions]):
    name = "maml"
    options_type = MamlOptions
    fixed_head = True

    @cached_property
    def _population(self) -> MamlPopulation:
        return MamlPopulation.from_weights(self.weights)

    @classmethod
    def _train(cls, training: Training[MamlOptions]) -> Weights:
        options = training.options
        table = ImageTable.of(training.population)
        sampler = options.sampler(table.people, table.labels, training.rng)
        parameters = initial_parameters(table, options, training.rng)
        optimiser = torch.optim.Adam(parameters, options.learning_rate, fused=True)

        def weights() -> Weights:
            snapshot = MamlParameters(*(part.cpu().clone() for part in parameters))
            return MamlPopulation(table.preprocessing, snapshot).to_weights()

        for epoch in range(options.epochs):
            tasks = [sampler.draw() for _ in range(options.tasks_per_epoch)]
            for part, gradient in zip(parameters, mean_gradient(parameters, table, tasks, options), strict=True):
                part.grad = gradient
            optimiser.step()
            training.report(epoch + 1, options.epochs, weights)
        return weights()

    def _personalise(self, support: Support) -> Weights:
        options, start = self.options, self._population.parameters
        own = torch.from_numpy(self.positions(support.activities))
        parameters = replace(start, weight=start.weight[own], bias=start.bias[own]).as_list()
        images, labels = torch.from_numpy(self._images(support.windows)), torch.from_numpy(support.labels)
        implementation = _IMPLEMENTATIONS[options.encoder]
        person = implementation.personalise(parameters, images, labels, options.inner_rate, options.enrolment_steps)
        return person.to_weights()

    def _score(self, personal: Weights, windows: Array) -> Array:
        implementation = _IMPLEMENTATIONS[self.options.encoder]
        return implementation.score(self._population.parameters, personal, self._images(windows))

    def _images(self, windows: Array) -> Array:
        return self._population.preprocessing.images(windows, self.layout)


def initial_parameters(table: ImageTable, options: MamlOptions, rng: np.random.Generator) -> list[Tensor]:
    """Return He-initialised parameters, in the order of `MamlParameters.as_list`."""
    _, height, width = table.images.shape
    first, features = _IMPLEMENTATIONS[options.encoder].layer_shapes((height, width), options.hidden)

    def layer(*shape: int) -> list[Array]:
        return [rng.normal(0, (2 / prod(shape[1:])) ** 0.5, shape), np.zeros(shape[0])]

    batch_norm = [np.ones(first[0]), np.zeros(first[0])]
    activities = int(table.labels.max()) + 1
    parts = [*layer(*first), *batch_norm, *layer(activities, features)]
    return [torch.from_numpy(part).to(table.images) for part in parts]


def mean_gradient(
    parameters: list[Tensor], table: ImageTable, tasks: list[PersonTask], options: MamlOptions
) -> list[Tensor]:
    """Return the mean meta-gradient of a batch of tasks. Tasks of one size are run together."""
    by_size = defaultdict(list)
    for task in tasks:
        by_size[len(task.support), len(task.queries)].append(task)
    total: list[Tensor] = []
    for group in by_size.values():
        support, queries = np.stack([task.support for task in group]), np.stack([task.queries for task in group])
        images = table.images[torch.from_numpy(support)], table.images[torch.from_numpy(queries)]
        labels = table.labels_at(support), table.labels_at(queries)
        gradients = _IMPLEMENTATIONS[options.encoder].meta_gradient(
            parameters, images, labels, options.inner_rate, options.inner_steps
        )
        total = [part.add_(gradient) for part, gradient in zip(total, gradients, strict=True)] if total else gradients
    return [part.div_(len(tasks)) for part in total]
