"""Converting windows to the tensors that the networks read."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from kinetune_ml.arrays import Array
from kinetune_ml.features.reductions import window_images
from kinetune_ml.named_arrays import NamedArrays
from kinetune_ml.signals.layout import FrameSensor, Layout
from kinetune_ml.signals.population import Population

#: Turns windows into what a network reads.
Inputs = Callable[[Array, Layout], Array]


def training_device() -> torch.device:
    """Return CUDA where there is one. Personalising and predicting are small, and stay on the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(eq=False)
class Preprocessing(NamedArrays):
    """What is needed to give a new window the same treatment as the training windows."""

    input_scale: Array

    def images(self, windows: Array, layout: Layout, inputs: Inputs = window_images) -> Array:
        """Return windows (n, time, channels) as a network's scaled inputs."""
        return inputs(windows, layout) * self.input_scale


@dataclass(frozen=True, eq=False)
class ImageTable:
    """A population's images (n, height, width), with each one's activity and person as numbers."""

    layout: Layout
    images: Tensor
    labels: Array
    people: Array
    preprocessing: Preprocessing

    @classmethod
    def of(cls, population: Population, inputs: Inputs = window_images) -> "ImageTable":
        layout = population.layout
        parts = [(inputs(own.values, layout), own.labels(population.activities)) for own in population]
        images, labels = map(np.concatenate, zip(*parts, strict=True))
        people = np.repeat(np.arange(len(parts)), [len(own) for own, _ in parts])
        # Motion comes in fixed units. A frame's are the device's own, so its range is learned.
        scale = 1 / max(np.abs(images).max(), 1e-6) if isinstance(layout.sensor, FrameSensor) else 1
        images *= scale
        preprocessing = Preprocessing(np.array(scale, np.float32))
        return cls(layout, torch.from_numpy(images).to(training_device()), labels, people, preprocessing)

    def hold_out(self, every: int, rng: np.random.Generator) -> "tuple[ImageTable, ImageTable | None]":
        """Split off one in `every` people, and return (the rest, those). The second is `None` if none can be spared.

        Only people who could give a task are held out, and never the last to do an activity.
        """
        counts = np.zeros((self.people.max() + 1, self.labels.max() + 1), int)
        np.add.at(counts, (self.people, self.labels), 1)
        has_two_activities, has_a_query = (counts > 0).sum(axis=1) > 1, counts.max(axis=1) > 1
        eligible = np.flatnonzero(has_two_activities & has_a_query)
        chosen = rng.permutation(eligible)[: len(eligible) // every if every else 0]
        keeps_every_activity = np.delete(counts, chosen, axis=0).any(axis=0).all()
        if not len(chosen) or not keeps_every_activity:
            return self, None
        is_held_out = np.isin(self.people, chosen)
        return self._rows(~is_held_out), self._rows(is_held_out)

    def _rows(self, which: Array) -> "ImageTable":
        images = self.images[torch.from_numpy(which)]
        return replace(self, images=images, labels=self.labels[which], people=self.people[which])

    def labels_at(self, rows: Array) -> Tensor:
        return torch.from_numpy(self.labels[rows]).to(self.images.device)
