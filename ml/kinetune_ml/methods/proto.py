"""A small CNN, trained on person-tasks both to match a person's prototypes and to classify the population.

A window's score is its cosine to each prototype, plus half the population's head, plus a kernel ridge regression
on the embeddings of the support and of varied copies of it. For frames, a second such regression reads the
pixels themselves, which keep what is particular to the person and that the network has learnt to ignore.
"""

from collections.abc import Iterator
from itertools import pairwise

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
from kinetune_ml.methods.networks.tasks import TaskOptions
from kinetune_ml.signals.layout import FrameSensor, Layout, MotionSensor

_EMBEDDING = 128
_COSINE_WEIGHT, _HEAD_WEIGHT, _RIDGE_WEIGHT = 10, 0.5, 10
_KERNEL_SHARPNESS, _KERNEL_NOISE = 2, 0.1
_SUPPORT_ROWS = 200
_MOTION = Augmentation(degrees=40, speed=0.15, size=0.3)
#: The most that a frame is shifted, as a share of half its side; turned, in radians; and scaled.
_SHIFT, _TURN, _ZOOM = 0.15, 0.1, 0.1


class ProtoOptions(NeuralOptions, TaskOptions):
    shots: int = Field(default=3, ge=1, le=30)
    queries: int = Field(default=3, ge=1, le=100)
    epochs: int = Field(default=80, ge=1, le=100_000)
    tasks_per_epoch: int = Field(default=25, ge=1, le=10_000)
    learning_rate: float = Field(default=0.003, gt=0, le=1)
    patience: int = Field(default=0, ge=0)


class ProtoNetwork(nn.Module):
    """Motion (n, time, channels) through four 1-D layers, or frames (n, time, height, width) each through three."""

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
        self.embed, self.head = nn.Linear(2 * features, _EMBEDDING), nn.Linear(_EMBEDDING, activities)

    def forward(self, inputs: Tensor) -> Tensor:
        """Unit vectors (n, embedding), pooled over time by mean and by maximum."""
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
    anneals = True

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
                embeddings = network(_varied(table.images[torch.from_numpy(rows)], table.layout, rng))
                cosines = embeddings[size:] @ _prototypes(embeddings[:size], own[:size]).T
                matching = functional.cross_entropy(_COSINE_WEIGHT * cosines, own[size:])
                yield matching + functional.cross_entropy(network.classify(embeddings), labels, label_smoothing=0.1)

        return losses

    _held_out_losses = _losses

    @torch.inference_mode()
    def _personalise(self, support: Support) -> Weights:
        inputs, rng = self.images(support.windows), np.random.default_rng(self.seed)
        copies = [_varied(inputs, self.layout, rng) for _ in range(min(10, _SUPPORT_ROWS // len(inputs)))]
        embeddings = self.network(torch.cat([inputs, *copies]))
        labels = torch.from_numpy(support.labels).repeat(1 + len(copies))
        kernel = _kernel(embeddings, embeddings) + _KERNEL_NOISE * torch.eye(len(labels))
        targets = functional.one_hot(labels).float() - 1 / len(support.activities)
        parts = {"embeddings": embeddings, "duals": torch.linalg.solve(kernel, targets)}
        parts["prototypes"] = _prototypes(embeddings, labels)
        if self.network.reads_frames:
            pixels = parts["pixels"] = _pixels(inputs)
            parts["pixel_scale"] = 2 * torch.cdist(pixels, pixels).square().mean()[None] + 1e-6
            kernel = _pixel_kernel(pixels, pixels, parts["pixel_scale"]) + _KERNEL_NOISE * torch.eye(len(pixels))
            parts["pixel_duals"] = torch.linalg.solve(kernel, targets[: len(pixels)])
        return {name: part.contiguous().numpy() for name, part in parts.items()} | {
            "known": self.positions(support.activities)
        }

    @torch.inference_mode()
    def _score(self, personal: Weights, windows: Array) -> Array:
        support, duals, prototypes = (
            torch.from_numpy(personal[name]) for name in ("embeddings", "duals", "prototypes")
        )
        inputs = self.images(windows)
        embeddings = self.network(inputs)
        own = _COSINE_WEIGHT * embeddings @ prototypes.T + _RIDGE_WEIGHT * _kernel(embeddings, support) @ duals
        if "pixels" in personal:
            pixels, scale, duals = (
                torch.from_numpy(personal[name]) for name in ("pixels", "pixel_scale", "pixel_duals")
            )
            own += _RIDGE_WEIGHT * _pixel_kernel(_pixels(inputs), pixels, scale) @ duals
        return own.numpy() + _HEAD_WEIGHT * population_scores(
            self.network.classify(embeddings).numpy(), personal["known"]
        )


def _prototypes(embeddings: Tensor, labels: Tensor) -> Tensor:
    return functional.normalize(averaging_matrix(labels) @ embeddings)


def _kernel(first: Tensor, second: Tensor) -> Tensor:
    return (_KERNEL_SHARPNESS * (first @ second.T - 1)).exp()


def _pixels(frames: Tensor) -> Tensor:
    return torch.hstack([frames.mean(1).flatten(1), 2 * frames.std(1, correction=0).flatten(1)])


def _pixel_kernel(first: Tensor, second: Tensor, scale: Tensor) -> Tensor:
    return (-torch.cdist(first, second).square() / scale).exp()


def _varied(inputs: Tensor, layout: Layout, rng: np.random.Generator) -> Tensor:
    if isinstance(layout.sensor, MotionSensor):
        return torch.from_numpy(_MOTION.apply(inputs.cpu().numpy(), layout.sensor, rng)).to(inputs)
    turn, zoom, across, down = rng.uniform(-1, 1, (4, len(inputs))) * np.array([[_TURN], [_ZOOM], [_SHIFT], [_SHIFT]])
    affine = np.array([[1 + zoom, -turn, across], [turn, 1 + zoom, down]]).transpose(2, 0, 1)
    grid = functional.affine_grid(torch.from_numpy(affine).to(inputs), list(inputs.shape), align_corners=False)
    return functional.grid_sample(inputs, grid, padding_mode="border", align_corners=False)
