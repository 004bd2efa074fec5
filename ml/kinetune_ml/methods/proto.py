"""A small CNN, trained on person-tasks both to match a person's prototypes and to classify the population.

A window's score is its cosine to each prototype, plus half the population's head, plus a kernel ridge regression
on the embeddings of the support and of augmented copies. For frames, a second such regression reads the
pixels themselves, which keep what is particular to the person and that the network has learnt to ignore.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.augmentation import Augmentation
from kinetune_ml.features.reductions import average_down, shrink_frames
from kinetune_ml.methods.contract import Support, population_scores
from kinetune_ml.methods.networks.episodic_model import averaging_matrix
from kinetune_ml.methods.networks.inputs import ImageTable
from kinetune_ml.methods.networks.neural_model import Losses, NeuralModel, NeuralOptions
from kinetune_ml.methods.networks.state import NamedTensors
from kinetune_ml.methods.networks.tasks import TaskOptions
from kinetune_ml.named_arrays import NamedArrays, StoredAs
from kinetune_ml.signals.layout import FrameSensor, Layout, MotionSensor

#: The length of the unit vector that the network makes of a window.
_EMBEDDING_SIZE = 128
#: Turns a cosine, which is at most 1, into a logit.
_COSINE_WEIGHT = 10
#: The population's head counts for less than the person's own support.
_HEAD_WEIGHT = 0.5
#: Turns a kernel ridge output, which spans about 1, into a logit.
_RIDGE_WEIGHT = 10
#: The kernel between two embeddings is exp(this * (cosine - 1)).
_KERNEL_SHARPNESS = 2
#: The ridge penalty, added to the kernel's diagonal of ones.
_KERNEL_NOISE = 0.1
#: The support gets augmented copies up to about this many rows. The cost of enrolment is cubic in them.
_SUPPORT_ROWS = 200
_MOTION_AUGMENTATION = Augmentation(degrees=40, speed=0.15, size=0.3)
#: The most that augmentation shifts a frame, as a share of half its side.
_MAX_SHIFT = 0.15
#: The most that it rotates one, in radians.
_MAX_ROTATION = 0.1
#: The most that it scales one, as a share of its size.
_MAX_ZOOM = 0.1


class ProtoOptions(NeuralOptions, TaskOptions):
    shots: int = Field(default=3, ge=1, le=30)
    queries: int = Field(default=3, ge=1, le=100)
    epochs: int = Field(default=80, ge=1, le=100_000)
    tasks_per_epoch: int = Field(default=25, ge=1, le=10_000)
    learning_rate: float = Field(default=0.003, gt=0, le=1)
    patience: int = Field(default=0, ge=0)


@dataclass(eq=False, repr=False)
class EmbeddingFit(NamedTensors):
    """Prototypes and a kernel ridge regression, fitted on the embeddings of the support and its copies."""

    embeddings: Tensor
    #: The regression's dual coefficients: (embeddings, activities).
    duals: Tensor
    prototypes: Tensor

    @classmethod
    def fit(cls, embeddings: Tensor, labels: Tensor, targets: Tensor) -> "EmbeddingFit":
        return cls(embeddings, _solve_duals(_kernel(embeddings, embeddings), targets), _prototypes(embeddings, labels))

    def logits(self, queries: Tensor) -> Tensor:
        by_prototypes = _COSINE_WEIGHT * queries @ self.prototypes.T
        return by_prototypes + _RIDGE_WEIGHT * _kernel(queries, self.embeddings) @ self.duals


@dataclass(eq=False, repr=False)
class PixelFit(NamedTensors):
    """A kernel ridge regression on the support frames' own pixels."""

    pixels: Tensor
    #: The squared width of the Gaussian kernel.
    scale: Annotated[Tensor, StoredAs("pixel_scale")]
    duals: Annotated[Tensor, StoredAs("pixel_duals")]

    @classmethod
    def fit(cls, frames: Tensor, targets: Tensor) -> "PixelFit":
        pixels = _pixels(frames)
        scale = 2 * torch.cdist(pixels, pixels).square().mean()[None] + 1e-6
        return cls(pixels, scale, _solve_duals(_pixel_kernel(pixels, pixels, scale), targets))

    def logits(self, frames: Tensor) -> Tensor:
        return _RIDGE_WEIGHT * _pixel_kernel(_pixels(frames), self.pixels, self.scale) @ self.duals


@dataclass(eq=False, repr=False)
class ProtoPerson(NamedArrays):
    """What enrolment learns."""

    on_embeddings: EmbeddingFit
    #: Only for frames.
    on_pixels: PixelFit | None
    #: The `Model.positions` of the person's activities.
    positions: Annotated[Array, StoredAs("known")]


class ProtoNetwork(nn.Module):
    """Four 1-D convolutions for motion (n, time, channels), or three 2-D ones for each of a window's frames."""

    def __init__(self, shape: tuple[int, ...], activities: int) -> None:
        super().__init__()
        self.reads_frames = len(shape) == 3
        layers: list[nn.Module] = []
        if self.reads_frames:
            for number, (before, after) in enumerate(pairwise((2, 16, 32, 48))):
                layers += [nn.Conv2d(before, after, 3, 2 if number else 1, 1), nn.BatchNorm2d(after), nn.ReLU()]
            features = 48 * -(-shape[1] // 4) * -(-shape[2] // 4)
        else:
            for before, after in pairwise((shape[1], 32, 64, 64, 96)):
                layers += [nn.Conv1d(before, after, 7, 2, 3), nn.BatchNorm1d(after), nn.ReLU()]
            features = 96
        self.layers = nn.Sequential(*layers)
        self.embed, self.head = nn.Linear(2 * features, _EMBEDDING_SIZE), nn.Linear(_EMBEDDING_SIZE, activities)

    def forward(self, inputs: Tensor) -> Tensor:
        """Return unit vectors (n, embedding), pooled over time by mean and by maximum."""
        if self.reads_frames:
            # Each frame comes with its difference from the window's mean, which is the movement.
            both = torch.stack([inputs, 4 * (inputs - inputs.mean(1, keepdim=True))], dim=4).flatten(0, 1)
            steps = self.layers(both.permute(0, 3, 1, 2)).reshape(*inputs.shape[:2], -1)
        else:
            steps = self.layers(inputs.mT).mT
        return functional.normalize(self.embed(torch.cat([steps.mean(1), steps.amax(1)], dim=1)))

    def classify(self, embeddings: Tensor) -> Tensor:
        return self.head(_COSINE_WEIGHT * embeddings)


class Proto(NeuralModel[ProtoOptions]):
    name = "proto"
    options_type = ProtoOptions
    anneals_learning_rate = True

    @staticmethod
    def _inputs(windows: Array, layout: Layout) -> Array:
        if isinstance(layout.sensor, FrameSensor):
            return shrink_frames(windows, layout.sensor, max(1, round(layout.window_s)))
        return average_down(windows, 1, round(layout.window_s * 50))

    @classmethod
    def _build(cls, options: ProtoOptions, image: tuple[int, ...], activities: int) -> ProtoNetwork:
        return ProtoNetwork(image, activities)

    @classmethod
    def _losses(
        cls, network: ProtoNetwork, options: ProtoOptions, table: ImageTable, rng: np.random.Generator
    ) -> Losses:
        sampler = options.sampler(table.people, table.labels, rng)

        def losses() -> Iterator[Tensor]:
            for _ in range(options.tasks_per_epoch):
                task = sampler.draw()
                rows, size = np.concatenate([task.support, task.queries]), len(task.support)
                labels = table.labels_at(rows)
                own = labels.unique(return_inverse=True)[1]
                embeddings = network(_augment(table.images[torch.from_numpy(rows)], table.layout, rng))
                cosines = embeddings[size:] @ _prototypes(embeddings[:size], own[:size]).T
                matching = functional.cross_entropy(_COSINE_WEIGHT * cosines, own[size:])
                yield matching + functional.cross_entropy(network.classify(embeddings), labels, label_smoothing=0.1)

        return losses

    _held_out_losses = _losses

    @torch.inference_mode()
    def _personalise(self, support: Support) -> Weights:
        inputs, rng = self.images(support.windows), np.random.default_rng(self.seed)
        copies = [_augment(inputs, self.layout, rng) for _ in range(min(10, _SUPPORT_ROWS // len(inputs)))]
        embeddings = self.network(torch.cat([inputs, *copies]))
        labels = torch.from_numpy(support.labels).repeat(1 + len(copies))
        targets = functional.one_hot(labels).float() - 1 / len(support.activities)
        return ProtoPerson(
            on_embeddings=EmbeddingFit.fit(embeddings, labels, targets),
            on_pixels=PixelFit.fit(inputs, targets[: len(inputs)]) if self.network.reads_frames else None,
            positions=self.positions(support.activities),
        ).to_weights()

    @torch.inference_mode()
    def _score(self, personal: Weights, windows: Array) -> Array:
        person, inputs = ProtoPerson.from_weights(personal), self.images(windows)
        embeddings = self.network(inputs)
        logits = person.on_embeddings.logits(embeddings)
        if person.on_pixels:
            logits += person.on_pixels.logits(inputs)
        by_head = population_scores(self.network.classify(embeddings).numpy(), person.positions)
        return logits.numpy() + _HEAD_WEIGHT * by_head


def _solve_duals(kernel: Tensor, targets: Tensor) -> Tensor:
    return torch.linalg.solve(kernel + _KERNEL_NOISE * torch.eye(len(kernel)), targets)


def _prototypes(embeddings: Tensor, labels: Tensor) -> Tensor:
    return functional.normalize(averaging_matrix(labels) @ embeddings)


def _kernel(first: Tensor, second: Tensor) -> Tensor:
    return (_KERNEL_SHARPNESS * (first @ second.T - 1)).exp()


def _pixels(frames: Tensor) -> Tensor:
    """Return each window's mean frame and its variation over time, flattened."""
    return torch.hstack([frames.mean(1).flatten(1), 2 * frames.std(1, correction=0).flatten(1)])


def _pixel_kernel(first: Tensor, second: Tensor, scale: Tensor) -> Tensor:
    return (-torch.cdist(first, second).square() / scale).exp()


def _augment(inputs: Tensor, layout: Layout, rng: np.random.Generator) -> Tensor:
    """Return one randomly changed copy of each input."""
    if isinstance(layout.sensor, MotionSensor):
        return torch.from_numpy(_MOTION_AUGMENTATION.apply(inputs.cpu().numpy(), layout.sensor, rng)).to(inputs)
    limits = np.array([[_MAX_ROTATION], [_MAX_ZOOM], [_MAX_SHIFT], [_MAX_SHIFT]])
    angle, zoom, across, down = rng.uniform(-1, 1, (4, len(inputs))) * limits
    affine = np.array([[1 + zoom, -angle, across], [angle, 1 + zoom, down]]).transpose(2, 0, 1)
    grid = functional.affine_grid(torch.from_numpy(affine).to(inputs), list(inputs.shape), align_corners=False)
    return functional.grid_sample(inputs, grid, padding_mode="border", align_corners=False)
