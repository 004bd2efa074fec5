"""First-order MAML on the convolutional encoder, which has no fast form: a loop over tasks, with autograd.

It has the same public functions as `dense`, which documents them.
"""

from dataclasses import dataclass
from math import prod

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.methods.maml.dense import EPSILON, Targets
from kinetune_ml.methods.maml.state import MamlParameters
from kinetune_ml.methods.networks.encoders import CONV_CHANNELS, ImageShape, conv_output, conv_padding, one_channel
from kinetune_ml.methods.networks.state import NamedTensors

#: The pooled features are many and all positive, so unscaled they would make the paper's inner rate diverge.
_FEATURE_NORM = 4


@dataclass(eq=False, repr=False)
class ConvPerson(NamedTensors):
    """An adapted network, and the support's batch-norm statistics, with which queries are normalised."""

    parameters: MamlParameters
    variance: Tensor
    mean: Tensor


def layer_shapes(image: ImageShape, hidden: int) -> tuple[tuple[int, ...], int]:
    return (CONV_CHANNELS, 1, 3, 3), prod(conv_output(image))


def meta_gradient(
    parameters: list[Tensor], images: tuple[Tensor, Tensor], labels: tuple[Tensor, Tensor], rate: float, steps: int
) -> list[Tensor]:
    total = [torch.zeros_like(part) for part in parameters]
    for support, queries, support_labels, query_labels in zip(*images, *labels, strict=True):
        targets = Targets.of(support_labels[None], len(parameters[-1]), support)
        own = _adapt(parameters, support, targets, rate, steps)
        logits = _logits(own, _convolve(own, queries), _statistics(_convolve(own, support)))
        loss = _loss(logits, Targets.of(query_labels[None], len(parameters[-1]), support, targets))
        for part, gradient in zip(total, torch.autograd.grad(loss, own), strict=True):
            part += gradient
    return total


def personalise(parameters: list[Tensor], images: Tensor, labels: Tensor, rate: float, steps: int) -> ConvPerson:
    targets = Targets.of(labels[None], len(parameters[-1]), images)
    own = [part.detach() for part in _adapt(parameters, images, targets, rate, steps)]
    return ConvPerson(MamlParameters(*own), *_statistics(_convolve(own, images)))


def score(start: MamlParameters, personal: Weights, images: Array) -> Array:
    person = ConvPerson.from_weights(personal)
    own = person.parameters.as_list()
    return np.asarray(_logits(own, _convolve(own, torch.from_numpy(images)), (person.variance, person.mean)))


def _adapt(parameters: list[Tensor], images: Tensor, targets: Targets, rate: float, steps: int) -> list[Tensor]:
    own = [part.clone().requires_grad_() for part in parameters]
    for _ in range(steps):
        maps = _convolve(own, images)
        gradients = torch.autograd.grad(_loss(_logits(own, maps, _statistics(maps)), targets), own)
        with torch.no_grad():
            for part, gradient in zip(own, gradients, strict=True):
                part.sub_(gradient, alpha=rate)
    return own


def _convolve(own: list[Tensor], images: Tensor) -> Tensor:
    _, height, width = images.shape
    return functional.conv2d(one_channel(images), own[0], own[1], padding=conv_padding((height, width)))


def _statistics(maps: Tensor) -> tuple[Tensor, Tensor]:
    """Return each channel's (variance, mean)."""
    mean = maps.mean((0, 2, 3))
    return (maps - mean[:, None, None]).square().mean((0, 2, 3)), mean


def _logits(own: list[Tensor], maps: Tensor, statistics: tuple[Tensor, Tensor]) -> Tensor:
    _, _, gain, shift, weight, bias = own
    variance, mean = statistics
    scale = gain * (variance + EPSILON).rsqrt()
    normal = torch.addcmul((shift - mean * scale)[:, None, None], maps, scale[:, None, None])
    features = functional.max_pool2d(normal, 2).relu().flatten(1)
    return functional.linear(features * (_FEATURE_NORM / features.shape[1] ** 0.5), weight, bias)


def _loss(logits: Tensor, targets: Targets) -> Tensor:
    losses = functional.cross_entropy(logits + targets.mask[0], targets.one_hot[0].argmax(1), reduction="none")
    return losses @ targets.share[0, :, 0]
