"""The deep-learning baseline: an encoder and a classifier, trained on everyone and not personalised."""

from math import ceil, prod

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.methods.chosen_activities import ChosenActivities
from kinetune_ml.methods.contract import Support
from kinetune_ml.methods.networks.encoders import EncoderOptions, ImageShape, make_encoder
from kinetune_ml.methods.networks.inputs import ImageTable
from kinetune_ml.methods.networks.neural_model import Losses, NeuralModel, NeuralOptions


class SupervisedOptions(NeuralOptions, EncoderOptions):
    batch_size: int = Field(default=128, ge=4, le=4096)


class Supervised(NeuralModel[SupervisedOptions]):
    name = "supervised"
    options_type = SupervisedOptions
    fixed_head = True
    personalises = False
    needs_support = False

    @classmethod
    def _build(cls, options: SupervisedOptions, image: ImageShape, activities: int) -> nn.Module:
        encoder = make_encoder(options.encoder, image, options.hidden)
        head = nn.Linear(prod(encoder.output), 120), nn.ReLU(), nn.Linear(120, activities)
        return nn.Sequential(encoder, nn.Flatten(), *head)

    @classmethod
    def _losses(
        cls, network: nn.Module, options: SupervisedOptions, table: ImageTable, rng: np.random.Generator
    ) -> Losses:
        return lambda: (_loss(network, table, rows) for rows in _batches(rng.permutation(len(table.labels)), options))

    @classmethod
    def _held_out_losses(
        cls, network: nn.Module, options: SupervisedOptions, table: ImageTable, rng: np.random.Generator
    ) -> Losses:
        """Count errors, since the cross-entropy on new people starts to rise while their accuracy still gains."""
        batches = _batches(np.arange(len(table.labels)), options)
        return lambda: ((_logits(network, table, rows).argmax(1) != table.labels_at(rows)).sum() for rows in batches)

    def _personalise(self, support: Support) -> Weights:
        return ChosenActivities(self.positions(support.activities)).to_weights()

    def _score(self, personal: Weights, windows: Array) -> Array:
        logits = self.network(self.images(windows)).numpy()
        return logits[:, ChosenActivities.from_weights(personal).positions]


def _batches(rows: Array, options: SupervisedOptions) -> list[Array]:
    return np.array_split(rows, ceil(len(rows) / options.batch_size))


def _logits(network: nn.Module, table: ImageTable, rows: Array) -> Tensor:
    return network(table.images[torch.from_numpy(rows)])


def _loss(network: nn.Module, table: ImageTable, rows: Array) -> Tensor:
    return functional.cross_entropy(_logits(network, table, rows), table.labels_at(rows))
