"""MAML^p: model-agnostic meta-learning on person-tasks (Wijekoon and Wiratunga, arXiv 2006.07472)."""

from collections import defaultdict

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.layout import Frozen
from kinetune_ml.methods.contract import Model, Support, Training
from kinetune_ml.networks import fast_maml
from kinetune_ml.networks.inputs import ImageTable, images_of
from kinetune_ml.tasks import PersonTask, TaskSampler, TaskStyle

PARAMETERS = ("first", "first_bias", "gain", "shift", "weight", "bias")


class MamlOptions(Frozen):
    tasks: TaskStyle = "personal"
    shots: int = Field(default=5, ge=1, le=30)
    queries: int = Field(default=5, ge=1, le=100)
    hidden: int = Field(default=1200, ge=1, le=4096)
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
        sampler = TaskSampler(table.people, table.labels, options.tasks, options.shots, options.queries, training.rng)
        parameters = initial_parameters(table, options.hidden, training.rng)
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
        first, first_bias, gain, shift, weight, bias = (torch.from_numpy(self.weights[n]) for n in PARAMETERS)
        own = [self.activities.index(activity) for activity in support.activities]
        inputs = torch.from_numpy(self._inputs(support.windows))[None]
        targets = fast_maml.Targets.of(torch.from_numpy(support.labels)[None], len(own), inputs)
        z = torch.nn.functional.linear(inputs, first, first_bias)
        learner = fast_maml.Learner(z, fast_maml.Head.repeated(1, gain, shift, weight[own], bias[own]))
        learner.adapt(inputs @ inputs.mT + 1, targets, self.options.inner_rate, self.options.enrolment_steps)
        folded_bias = learner.bias - learner.mean @ learner.weight.mT
        parts = {"inputs": inputs, "change": learner.change, "weight": learner.weight, "bias": folded_bias}
        return {name: part[0].numpy() for name, part in parts.items()}

    def _score(self, personal: Weights, windows: Array) -> Array:
        inputs = self._inputs(windows)
        z = inputs @ self.weights["first"].T + self.weights["first_bias"]
        z += (inputs @ personal["inputs"].T + 1) @ personal["change"]
        return np.maximum(z, 0) @ personal["weight"].T + personal["bias"]

    def _inputs(self, windows: Array) -> Array:
        return images_of(windows, self.layout, self.weights).reshape(len(windows), -1)


def initial_parameters(table: ImageTable, hidden: int, rng: np.random.Generator) -> list[Tensor]:
    features, activities = table.images[0].numel(), int(table.labels.max()) + 1

    def linear(inputs: int, outputs: int) -> list[Array]:
        return [rng.normal(0, (2 / inputs) ** 0.5, (outputs, inputs)), np.zeros(outputs)]

    parts = [*linear(features, hidden), np.ones(hidden), np.zeros(hidden), *linear(hidden, activities)]
    return [torch.from_numpy(part).to(table.images) for part in parts]


def mean_gradient(
    parameters: list[Tensor], table: ImageTable, tasks: list[PersonTask], options: MamlOptions
) -> list[Tensor]:
    """The meta-gradient of a batch of tasks. Tasks of one size are run together."""
    by_size = defaultdict(list)
    for task in tasks:
        by_size[len(task.support), len(task.queries)].append(task)
    flat = table.images.flatten(1)
    total: list[Tensor] = []
    for group in by_size.values():
        support, queries = np.stack([task.support for task in group]), np.stack([task.queries for task in group])
        inputs = flat[torch.from_numpy(support)], flat[torch.from_numpy(queries)]
        labels = table.labels_at(support), table.labels_at(queries)
        slopes = fast_maml.meta_gradient(parameters, inputs, labels, options.inner_rate, options.inner_steps)
        total = [part.add_(slope) for part, slope in zip(total, slopes, strict=True)] if total else slopes
    return [part.div_(len(tasks)) for part in total]
