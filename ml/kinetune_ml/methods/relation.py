"""RN^p: a relation network on person-tasks (Wijekoon and Wiratunga, arXiv 2006.07472).

The relation module reads an activity's mean support embedding stacked with a query's: Conv 1x1 (padding 1),
batch norm, ReLU, 2x2 max pool, Linear, ReLU, Linear. The convolution of a stacked pair is a support term
plus a query term, and batch norm is affine, so both are applied before the pairs are formed.
"""

from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kinetune_ml.methods.networks.encoders import CONV_CHANNELS, EncoderName, ImageShape
from kinetune_ml.methods.networks.episodic_model import Comparer, EpisodicModel, EpisodicOptions
from kinetune_ml.methods.networks.state import NamedTensors


class RelationOptions(EpisodicOptions):
    encoder: EncoderName = "conv"
    loss: Literal["cross-entropy", "mse"] = "cross-entropy"
    queries: int = Field(default=10, ge=1, le=100)
    epochs: int = Field(default=300, ge=1, le=100_000)
    check_every: int = Field(default=25, ge=1)
    patience: int = Field(default=3, ge=0)


@dataclass(eq=False, repr=False)
class RelationPerson(NamedTensors):
    #: The support's half of the 1x1 convolution, on each activity's mean embedding: (activities, h, w, channels).
    support_term: Tensor


class RelationNetwork(Comparer[RelationPerson]):
    summary_type = RelationPerson
    padded: Tensor

    def __init__(self, options: RelationOptions, image: ImageShape) -> None:
        super().__init__(options, image)
        height, width, channels = self.encoder.output
        self.uses_mse = options.loss == "mse"
        self.of_support = nn.Linear(channels, CONV_CHANNELS, bias=False)
        self.of_query = nn.Linear(channels, CONV_CHANNELS, bias=False)
        self.norm = nn.BatchNorm1d(CONV_CHANNELS)
        self.unpadded_share = height * width / ((height + 2) * (width + 2))
        # One where a pooled cell takes in some of the convolution's padding.
        padded = functional.max_pool2d(functional.pad(torch.zeros(1, height, width), (1, 1, 1, 1), value=1), 2)
        self.register_buffer("padded", padded[0, :, :, None], persistent=False)
        self.hidden, self.output = nn.Linear(padded.numel() * CONV_CHANNELS, 120), nn.Linear(120, 1)

    def summarise(self, support: Tensor, averaging: Tensor) -> RelationPerson:
        return RelationPerson(self.of_support(torch.tensordot(averaging, support, dims=1)))

    def compare(self, queries: Tensor, summary: RelationPerson) -> Tensor:
        support_term, query_term = summary.support_term, self.of_query(queries)
        scale, shift = self._normalisation(support_term, query_term)
        pairs = (query_term * scale)[:, None] + torch.addcmul(shift, support_term, scale)
        pooled = functional.max_pool2d(pairs.flatten(0, 1).permute(0, 3, 1, 2), 2, padding=1).permute(0, 2, 3, 1)
        # The padding's normalised value is `shift`. Pooling it in and the ReLU are together one lower bound.
        floor = self.padded * shift.relu()
        hidden = self.hidden((pooled - floor).relu_().add(floor).flatten(1))
        scores = self.output(hidden.relu()).view(len(queries), -1)
        return functional.logsigmoid(scores) if self.uses_mse else scores

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.uses_mse:
            return functional.mse_loss(logits.exp(), functional.one_hot(labels, logits.shape[1]).to(logits))
        return super().loss(logits, labels)

    def _normalisation(self, support_term: Tensor, query_term: Tensor) -> tuple[Tensor, Tensor]:
        """Return batch norm over all the padded pairs, as a scale and a shift for each channel.

        At each position `E[(s + q)^2] = E[s^2] + E[q^2] + 2 E[s] E[q]`, since every s meets every q.
        """
        norm = self.norm
        mean, variance = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
        if self.training:
            s, q = support_term.mean(0), query_term.mean(0)
            square = support_term.square().mean(0) + query_term.square().mean(0) + 2 * s * q
            batch_mean = self.unpadded_share * (s + q).mean((0, 1))
            batch_variance = (self.unpadded_share * square.mean((0, 1)) - batch_mean.square()).clamp_min(0)
            mean.lerp_(batch_mean.detach(), 0.1)
            variance.lerp_(batch_variance.detach(), 0.1)
            mean, variance = batch_mean, batch_variance
        scale = norm.weight * (variance + norm.eps).rsqrt()
        return scale, norm.bias - mean * scale


class Relation(EpisodicModel[RelationOptions]):
    name = "relation"
    options_type = RelationOptions

    @classmethod
    def _build(cls, options: RelationOptions, image: ImageShape, activities: int) -> RelationNetwork:
        return RelationNetwork(options, image)
