"""The base of metric-learning methods: they train on tasks, and personalise with one forward pass."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.methods.contract import Support
from kinetune_ml.methods.networks.encoders import EncoderOptions, ImageShape, make_encoder
from kinetune_ml.methods.networks.inputs import ImageTable
from kinetune_ml.methods.networks.neural_model import Losses, NeuralModel, NeuralOptions
from kinetune_ml.methods.networks.state import NamedTensors
from kinetune_ml.methods.networks.tasks import PersonTask, TaskOptions

#: Early stopping is judged on this many fixed tasks of the held-out people.
_HELD_OUT_TASKS = 8
#: Every window is paired with every activity, so batches this small keep the pairs in the processor's cache.
_BATCH_WINDOWS = 16


class EpisodicOptions(NeuralOptions, EncoderOptions, TaskOptions):
    tasks_per_epoch: int = Field(default=1, ge=1, le=10_000)


OptionsT = TypeVar("OptionsT", bound=EpisodicOptions)
SummaryT = TypeVar("SummaryT", bound=NamedTensors)


class Comparer(nn.Module, ABC, Generic[SummaryT]):
    """An encoder, and a way to score its embeddings of queries against those of a support set."""

    #: What a personal model keeps of its support set.
    summary_type: type[SummaryT]

    def __init__(self, options: EpisodicOptions, image: ImageShape) -> None:
        super().__init__()
        self.encoder = make_encoder(options.encoder, image, options.hidden)

    @abstractmethod
    def summarise(self, support: Tensor, averaging: Tensor) -> SummaryT:
        """Compute all that depends on the support alone. `averaging` (activities, S) gives activity means."""

    @abstractmethod
    def compare(self, queries: Tensor, summary: SummaryT) -> Tensor:
        """Return logits (queries, activities)."""

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(logits, labels)

    def task_loss(self, table: ImageTable, task: PersonTask) -> Tensor:
        rows, size = np.concatenate([task.support, task.queries]), len(task.support)
        labels = table.labels_at(rows).unique(return_inverse=True)[1]
        support, queries = self.encoder(table.images[torch.from_numpy(rows)]).split([size, len(task.queries)])
        summary = self.summarise(support, averaging_matrix(labels[:size]))
        return self.loss(self.compare(queries, summary), labels[size:])


class EpisodicModel(NeuralModel[OptionsT], Generic[OptionsT]):
    @classmethod
    def _losses(cls, network: Comparer[Any], options: OptionsT, table: ImageTable, rng: np.random.Generator) -> Losses:
        sampler = options.sampler(table.people, table.labels, rng)
        return lambda: (network.task_loss(table, sampler.draw()) for _ in range(options.tasks_per_epoch))

    @classmethod
    def _held_out_losses(
        cls, network: Comparer[Any], options: OptionsT, table: ImageTable, rng: np.random.Generator
    ) -> Losses:
        sampler = options.sampler(table.people, table.labels, rng)
        tasks = [sampler.draw() for _ in range(_HELD_OUT_TASKS)]
        return lambda: (network.task_loss(table, task) for task in tasks)

    def _personalise(self, support: Support) -> Weights:
        embeddings = self.network.encoder(self.images(support.windows))
        summary = self.network.summarise(embeddings, averaging_matrix(torch.from_numpy(support.labels)))
        return summary.to_weights()

    def _score(self, personal: Weights, windows: Array) -> Array:
        summary = self.network.summary_type.from_weights(personal)
        batches = self.images(windows).split(_BATCH_WINDOWS)
        with torch.inference_mode():
            return torch.cat([self.network.compare(self.network.encoder(batch), summary) for batch in batches]).numpy()


def averaging_matrix(labels: Tensor) -> Tensor:
    """Return the matrix (activities, n) that turns n rows into each activity's mean row."""
    members = functional.one_hot(labels).T.float()
    return members / members.sum(1, keepdim=True)
