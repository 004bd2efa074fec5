"""MAML^p: model-agnostic meta-learning on person-tasks (Wijekoon and Wiratunga, arXiv 2006.07472)."""

from collections import defaultdict
from math import prod

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.methods.maml import conv as conv_maml
from kinetune_ml.methods.maml import dense as fast_maml
from kinetune_ml.methods.maml.dense import PARAMETERS
from kinetune_ml.methods.networks.encoders import EncoderOptions
from kinetune_ml.methods.networks.inputs import ImageTable, images_of
from kinetune_ml.methods.networks.tasks import PersonTask, TaskOptions

_FORMS = {"dense": fast_maml, "conv": conv_maml}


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

    @classmethod
    def _train(cls, training: Training[MamlOptions]) -> Weights:
        options = training.options
        table = ImageTable.of(training.population)
        sampler = options.sampler(table.people, table.labels, training.rng)
        parameters = initial_parameters(table, options, training.rng)
        optimiser = torch.optim.Adam(parameters, options.learning_rate, fused=True)

        def weights() -> Weights:
            named = zip(PARAMETERS, parameters, strict=True)
            return table.preprocessing | {name: part.cpu().numpy().copy() for name, part in named}

        for epoch in range(options.epochs):
            tasks = [sampler.draw() for _ in range(options.tasks_per_epoch)]
            for part, slope in zip(parameters, mean_gradient(parameters, table, tasks, options), strict=True):
                part.grad = slope
            optimiser.step()
            training.report(epoch + 1, options.epochs, weights)
        return weights()

    def _personalise(self, support: Support) -> Weights:
        *shared, weight, bias = (self.weights[name] for name in PARAMETERS)
        own = self.positions(support.activities)
        parameters = [torch.from_numpy(part) for part in (*shared, weight[own], bias[own])]
        images = torch.from_numpy(images_of(support.windows, self.layout, self.weights))
        options = self.options
        return _FORMS[options.encoder].personalise(
            parameters, images, torch.from_numpy(support.labels), options.inner_rate, options.enrolment_steps
        )

    def _score(self, personal: Weights, windows: Array) -> Array:
        return _FORMS[self.options.encoder].score(self.weights, personal, images_of(windows, self.layout, self.weights))


def initial_parameters(table: ImageTable, options: MamlOptions, rng: np.random.Generator) -> list[Tensor]:
    first, features = _FORMS[options.encoder].layer_shapes(table.images.shape[1:], options.hidden)

    def layer(*shape: int) -> list[Array]:
        return [rng.normal(0, (2 / prod(shape[1:])) ** 0.5, shape), np.zeros(shape[0])]

    parts = [*layer(*first), np.ones(first[0]), np.zeros(first[0]), *layer(int(table.labels.max()) + 1, features)]
    return [torch.from_numpy(part).to(table.images) for part in parts]


def mean_gradient(
    parameters: list[Tensor], table: ImageTable, tasks: list[PersonTask], options: MamlOptions
) -> list[Tensor]:
    """The meta-gradient of a batch of tasks. Tasks of one size are run together."""
    by_size = defaultdict(list)
    for task in tasks:
        by_size[len(task.support), len(task.queries)].append(task)
    total: list[Tensor] = []
    for group in by_size.values():
        support, queries = np.stack([task.support for task in group]), np.stack([task.queries for task in group])
        images = table.images[torch.from_numpy(support)], table.images[torch.from_numpy(queries)]
        labels = table.labels_at(support), table.labels_at(queries)
        slopes = _FORMS[options.encoder].meta_gradient(
            parameters, images, labels, options.inner_rate, options.inner_steps
        )
        total = [part.add_(slope) for part, slope in zip(total, slopes, strict=True)] if total else slopes
    return [part.div_(len(tasks)) for part in total]
