"""What the methods that learn to compare share: training on tasks, and a personal model made by one pass."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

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
from kinetune_ml.methods.networks.tasks import PersonTask, TaskOptions

_HELD_OUT_TASKS = 8


class EpisodicOptions(NeuralOptions, EncoderOptions, TaskOptions):
    tasks_per_epoch: int = Field(default=1, ge=1, le=10_000)


OptionsT = TypeVar("OptionsT", bound=EpisodicOptions)


class Comparer(nn.Module, ABC):
    """An encoder, and a way to score its embeddings of queries against those of a support set."""

    def __init__(self, options: EpisodicOptions, image: ImageShape) -> None:
        super().__init__()
        self.encoder = make_encoder(options.encoder, image, options.hidden)

    @abstractmethod
    def summarise(self, support: Tensor, shares: Tensor) -> dict[str, Tensor]:
        """All that depends on the support alone. Each row of `shares` (activities, S) averages one activity."""

    @abstractmethod
    def compare(self, queries: Tensor, summary: dict[str, Tensor]) -> Tensor:
        """Logits (Q, activities)."""

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(logits, labels)

    def task_loss(self, table: ImageTable, task: PersonTask) -> Tensor:
        rows, size = np.concatenate([task.support, task.queries]), len(task.support)
        labels = table.labels_at(rows).unique(return_inverse=True)[1]
        support, queries = self.encoder(table.images[torch.from_numpy(rows)]).split([size, len(task.queries)])
        return self.loss(self.compare(queries, self.summarise(support, averaging_matrix(labels[:size]))), labels[size:])


class EpisodicModel(NeuralModel[OptionsT], Generic[OptionsT]):
    @classmethod
    def _losses(cls, network: Comparer, options: OptionsT, table: ImageTable, rng: np.random.Generator) -> Losses:
        sampler = options.sampler(table.people, table.labels, rng)
        return lambda: (network.task_loss(table, sampler.draw()) for _ in range(options.tasks_per_epoch))

    @classmethod
    def _held_out_losses(
        cls, network: Comparer, options: OptionsT, table: ImageTable, rng: np.random.Generator
    ) -> Losses:
        sampler = options.sampler(table.people, table.labels, rng)
        tasks = [sampler.draw() for _ in range(_HELD_OUT_TASKS)]
        return lambda: (network.task_loss(table, task) for task in tasks)

    def _personalise(self, support: Support) -> Weights:
        embeddings = self.network.encoder(self.images(support.windows))
        summary = self.network.summarise(embeddings, averaging_matrix(torch.from_numpy(support.labels)))
        return {name: part.contiguous().numpy() for name, part in summary.items()}

    def _score(self, personal: Weights, windows: Array) -> Array:
        summary = {name: torch.from_numpy(part) for name, part in personal.items()}
        # Every window meets every activity, so small batches keep the pairs in cache.
        batches = self.images(windows).split(16)
        with torch.inference_mode():
            return torch.cat([self.network.compare(self.network.encoder(batch), summary) for batch in batches]).numpy()


def averaging_matrix(labels: Tensor) -> Tensor:
    members = functional.one_hot(labels).T.float()
    return members / members.sum(1, keepdim=True)
