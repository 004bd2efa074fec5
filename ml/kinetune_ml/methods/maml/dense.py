"""First-order MAML on Linear, ReLU, batch norm, Linear, without ever copying the first layer.

An inner step changes the first layer `(W, b)` only within the span of the support inputs `Xs`. With
`G = Xs Xs' + 1` and a (support, hidden) matrix `D` that starts at zero, the pre-activations are

    support:  Zs = Xs W' + b + G D
    query:    Zq = Xq W' + b + (Xq Xs' + 1) D

and a step is `D -= rate * dLoss/dZs`. The rest of the network is small, so tasks run as one batch.
Queries are normalised with the support's statistics, and so do not affect one another.

Shapes: T tasks, S support windows, Q queries, F features, H hidden units, C activities.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.methods.maml.state import MamlParameters
from kinetune_ml.methods.networks.encoders import ImageShape
from kinetune_ml.named_arrays import NamedArrays

#: Added to batch norm's variance, as torch does.
EPSILON = 1e-5


@dataclass(eq=False, repr=False)
class DensePerson(NamedArrays):
    """An adapted network. `Xs` and `D` stand for its first layer, and the rest is folded into one linear map."""

    #: `Xs`: (S, F).
    inputs: Array
    #: `D`: (S, H).
    change: Array
    #: (C, H)
    weight: Array
    bias: Array


class Head(NamedTuple):
    """Each task's layers after the first: batch norm's (T, 1, H) pair, then (T, C, H) and (T, 1, C)."""

    gain: Tensor
    shift: Tensor
    weight: Tensor
    bias: Tensor

    @classmethod
    def repeated(cls, tasks: int, gain: Tensor, shift: Tensor, weight: Tensor, bias: Tensor) -> "Head":
        return cls(*(part.repeat(tasks, 1, 1) for part in (gain, shift, weight, bias)))


@dataclass(frozen=True)
class Targets:
    """One-hot labels (T, n, C), each row's share of the loss (T, n, 1), and the tasks' activities."""

    one_hot: Tensor
    share: Tensor
    #: (T, 1, C): zero for an activity in the task's support, and minus infinity for the others.
    mask: Tensor

    @classmethod
    def of(cls, labels: Tensor, activities: int, like: Tensor, support: "Targets | None" = None) -> "Targets":
        """Encode labels (T, n). Every activity has an equal share of the loss, however many windows it has."""
        one_hot = functional.one_hot(labels, activities).to(like.dtype)
        counts = one_hot.sum(1, keepdim=True)
        present = (counts > 0).to(like.dtype)
        share = 1 / ((one_hot * counts).sum(2, keepdim=True) * present.sum(2, keepdim=True))
        return cls(one_hot, share, support.mask if support else present.log())


class Learner:
    """A batch of tasks' networks as they adapt. It changes `support_z` (T, S, H) and `head` in place.

    `weight` and `bias` are the head with the support's normalisation folded in; they apply to activations
    minus `mean`. The (T, S, H) buffers are reused, since fresh memory would cost more than the arithmetic.
    """

    def __init__(self, support_z: Tensor, head: Head) -> None:
        self.head = head
        self.change = torch.zeros_like(support_z)
        self._z = support_z
        self._centred, self._scratch = torch.empty_like(support_z), torch.empty_like(support_z)
        self._forward()

    def adapt(self, gram: Tensor, targets: Targets, rate: float, steps: int) -> None:
        for _ in range(steps):
            error, gradient = self.backward(self._centred, targets)
            z_gradient = self.support_gradient(error, gradient)
            self.change.sub_(z_gradient, alpha=rate)
            self._z.baddbmm_(gram, z_gradient, alpha=-rate)
            for part, own in zip(self.head, gradient, strict=True):
                part.sub_(own, alpha=rate)
            self._forward()

    def backward(self, centred: Tensor, targets: Targets) -> tuple[Tensor, Head]:
        """Return the loss's gradient at the logits and at the head, for activations minus `mean` (T, n, H)."""
        logits = torch.baddbmm(self.bias + targets.mask, centred, self.weight.mT)
        error = logits.softmax(2).sub_(targets.one_hot).mul_(targets.share)
        moment = torch.bmm(error.mT, centred)
        total = error.sum(1, keepdim=True)
        gain = (moment * self.head.weight).sum(1, keepdim=True) * self._precision
        weight = moment.mul_(self._scale).addcmul_(total.mT, self.head.shift)
        return error, Head(gain, torch.bmm(total, self.head.weight), weight, total)

    def support_gradient(self, error: Tensor, gradient: Head) -> Tensor:
        """Return dLoss/dZs, from `error` (T, S, C) at the support's logits and through batch norm."""
        count = self._z.shape[1]
        z_gradient = torch.bmm(error - gradient.bias / count, self.weight, out=self._scratch)
        z_gradient.addcmul_(self._centred, self._scale * self._precision * gradient.gain, value=-1 / count)
        return _back_through_relu(z_gradient, self._z)

    def _forward(self) -> None:
        share = 1 / self._z.shape[1]
        torch.clamp_min(self._z, 0, out=self._centred)
        self.mean = self._centred.sum(1, keepdim=True).mul_(share)
        self._centred -= self.mean
        squares = torch.mul(self._centred, self._centred, out=self._scratch).sum(1, keepdim=True)
        self._precision = squares.mul_(share).add_(EPSILON).rsqrt_()
        self._scale = self.head.gain * self._precision
        self.weight = self.head.weight * self._scale
        self.bias = torch.baddbmm(self.head.bias, self.head.shift, self.head.weight.mT)


def layer_shapes(image: ImageShape, hidden: int) -> tuple[tuple[int, ...], int]:
    """Return the shape of the first layer's weight, and the number of features that reach the last layer."""
    return (hidden, image[0] * image[1]), hidden


@torch.no_grad()
def meta_gradient(
    parameters: list[Tensor], images: tuple[Tensor, Tensor], labels: tuple[Tensor, Tensor], rate: float, steps: int
) -> list[Tensor]:
    """Return the first-order meta-gradient, summed over tasks, in the order of `MamlParameters.as_list`.

    `images` are the support's (T, S, height, width) and the queries' (T, Q, height, width), and `labels` likewise.
    """
    first, first_bias, *rest = parameters
    support, queries = (part.flatten(2) for part in images)
    support_targets = Targets.of(labels[0], len(rest[-1]), support)
    query_targets = Targets.of(labels[1], len(rest[-1]), support, support_targets)

    learner = Learner(functional.linear(support, first, first_bias), Head.repeated(len(support), *rest))
    learner.adapt(support @ support.mT + 1, support_targets, rate, steps)

    query_z = functional.linear(queries, first, first_bias).baddbmm_(queries @ support.mT + 1, learner.change)
    centred = query_z.relu().sub_(learner.mean)
    error, gradient = learner.backward(centred, query_targets)
    at_queries = _back_through_relu(torch.bmm(error, learner.weight, out=centred), query_z).flatten(0, 1)
    at_support = learner.support_gradient(torch.zeros_like(support_targets.one_hot), gradient).flatten(0, 1)
    return [
        (at_support.T @ support.flatten(0, 1)).addmm_(at_queries.T, queries.flatten(0, 1)),
        at_support.sum(0) + at_queries.sum(0),
        *(part.sum(0).view_as(like) for part, like in zip(gradient, rest, strict=True)),
    ]


@torch.inference_mode()
def personalise(parameters: list[Tensor], images: Tensor, labels: Tensor, rate: float, steps: int) -> DensePerson:
    """Adapt to one support set."""
    first, first_bias, *rest = parameters
    inputs = images.flatten(1)[None]
    # With so few rows, the product is quicker with the weights on the left.
    z = torch.addmm(first_bias[:, None], first, inputs[0].T).T.contiguous()[None]
    learner = Learner(z, Head.repeated(1, *rest))
    learner.adapt(inputs @ inputs.mT + 1, Targets.of(labels[None], len(rest[-1]), inputs), rate, steps)
    bias = learner.bias - learner.mean @ learner.weight.mT
    return DensePerson(inputs[0].numpy(), learner.change[0].numpy(), learner.weight[0].numpy(), bias[0].numpy())


def score(start: MamlParameters, personal: Weights, images: Array) -> Array:
    """Return the adapted network's logits (n, C). `start` holds the parameters that it was adapted from."""
    person, inputs = DensePerson.from_weights(personal), images.reshape(len(images), -1)
    z = inputs @ start.first.numpy().T + start.first_bias.numpy()
    z += (inputs @ person.inputs.T + 1) @ person.change
    return np.maximum(z, 0) @ person.weight.T + person.bias


def _back_through_relu(z_gradient: Tensor, z: Tensor) -> Tensor:
    return torch.ops.aten.threshold_backward.grad_input(z_gradient, z, 0, grad_input=z_gradient)
