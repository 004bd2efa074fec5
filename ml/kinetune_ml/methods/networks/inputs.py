"""Windows as the tensors that the paper's networks read."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.reductions import window_images
from kinetune_ml.signals.layout import FrameSensor, Layout
from kinetune_ml.signals.population import Population

#: Turns windows into what a network reads.
Inputs = Callable[[Array, Layout], Array]


def training_device() -> torch.device:
    """Training uses CUDA where there is one. Personalising and predicting are small, and stay on the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True, eq=False)
class ImageTable:
    """A population's images (n, height, width), with each one's activity and person as numbers."""

    layout: Layout
    images: Tensor
    labels: Array
    people: Array
    #: What `images_of` needs to give a new window the same treatment. It is stored with the model.
    preprocessing: Weights

    @classmethod
    def of(cls, population: Population, inputs: Inputs = window_images) -> "ImageTable":
        layout = population.layout
        parts = [(inputs(own.values, layout), own.labels(population.activities)) for own in population]
        images, labels = map(np.concatenate, zip(*parts, strict=True))
        people = np.repeat(np.arange(len(parts)), [len(own) for own, _ in parts])
        # Motion comes in fixed units. A frame's are the device's own, so its range is learned.
        scale = 1 / max(np.abs(images).max(), 1e-6) if isinstance(layout.sensor, FrameSensor) else 1
        images *= scale
        preprocessing = {"input_scale": np.array(scale, np.float32)}
        return cls(layout, torch.from_numpy(images).to(training_device()), labels, people, preprocessing)

    def hold_out(self, every: int, rng: np.random.Generator) -> "tuple[ImageTable, ImageTable | None]":
        """The table without one in `every` of its people, and those people, if there are enough to spare.

        Only people who could give a task are held out, and never the last to do an activity.
        """
        counts = np.zeros((self.people.max() + 1, self.labels.max() + 1), int)
        np.add.at(counts, (self.people, self.labels), 1)
        able = np.flatnonzero(((counts > 0).sum(axis=1) > 1) & (counts.max(axis=1) > 1))
        chosen = rng.permutation(able)[: len(able) // every if every else 0]
        if not len(chosen) or not np.delete(counts, chosen, axis=0).any(axis=0).all():
            return self, None
        held = np.isin(self.people, chosen)
        return self._rows(~held), self._rows(held)

    def _rows(self, which: Array) -> "ImageTable":
        images = self.images[torch.from_numpy(which)]
        return replace(self, images=images, labels=self.labels[which], people=self.people[which])

    def labels_at(self, rows: Array) -> Tensor:
        return torch.from_numpy(self.labels[rows]).to(self.images.device)


def images_of(windows: Array, layout: Layout, weights: Weights, inputs: Inputs = window_images) -> Array:
    return inputs(windows, layout) * weights["input_scale"]
