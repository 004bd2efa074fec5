"""The base of methods that are one torch module: the training loop, and rebuilding the module from weights."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from math import inf
from threading import Lock
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.optim.lr_scheduler import CosineAnnealingLR

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.features.reductions import window_images
from kinetune_ml.methods.contract import Model, Training
from kinetune_ml.methods.networks.inputs import ImageTable
from kinetune_ml.methods.networks.state import NetworkState
from kinetune_ml.signals.layout import Frozen, Layout

#: One in this many training people is held out, for early stopping.
_HELD_OUT_EVERY = 8
#: torch initialises modules from its global generator, so one is built at a time.
_BUILD_LOCK = Lock()


class NeuralOptions(Frozen):
    epochs: int = Field(default=20, ge=1, le=100_000)
    learning_rate: float = Field(default=0.001, gt=0, le=1)
    check_every: int = Field(default=1, ge=1, description="Epochs between checks on held-out training people.")
    patience: int = Field(default=5, ge=0, description="Checks without a gain before stopping. 0 never stops early.")


OptionsT = TypeVar("OptionsT", bound=NeuralOptions)
#: Gives the losses of one epoch's batches, one at a time.
Losses = Callable[[], Iterator[Tensor]]


class NeuralModel(Model[OptionsT], Generic[OptionsT]):
    #: Whether the learning rate falls to zero over the epochs, along a cosine.
    anneals_learning_rate: ClassVar[bool] = False

    @staticmethod
    def _inputs(windows: Array, layout: Layout) -> Array:
        return window_images(windows, layout)

    @classmethod
    @abstractmethod
    def _build(cls, options: OptionsT, image: Any, activities: int) -> nn.Module:
        """Return an untrained network, for inputs of the shape `image`."""

    @classmethod
    @abstractmethod
    def _losses(cls, network: Any, options: OptionsT, table: ImageTable, rng: np.random.Generator) -> Losses:
        """Return a function that yields the training losses of one epoch."""

    @classmethod
    @abstractmethod
    def _held_out_losses(cls, network: Any, options: OptionsT, table: ImageTable, rng: np.random.Generator) -> Losses:
        """Return a function that yields the validation losses, on the same batches each time."""

    @classmethod
    def _train(cls, training: Training[OptionsT]) -> Weights:
        options, population = training.options, training.population
        table = ImageTable.of(population, cls._inputs)
        network = cls._build_seeded(options, population.layout, len(population.activities), training.seed)
        network.to(table.images.device)
        optimiser = torch.optim.Adam(network.parameters(), options.learning_rate, fused=True)
        schedule = CosineAnnealingLR(optimiser, options.epochs) if cls.anneals_learning_rate else None
        learn_from, held_out = table.hold_out(_HELD_OUT_EVERY if options.patience else 0, training.rng)
        losses = cls._losses(network, options, learn_from, training.rng)
        held_out_losses = cls._held_out_losses(network, options, held_out, training.rng) if held_out else None

        def weights() -> Weights:
            return NetworkState.snapshot(network, table.preprocessing).to_weights()

        best, best_loss, best_epoch = None, inf, 0
        for epoch in range(1, options.epochs + 1):
            network.train()
            for loss in losses():
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
            if schedule:
                schedule.step()
            training.report(epoch, options.epochs, weights)
            if held_out_losses and (epoch % options.check_every == 0 or epoch == options.epochs):
                network.eval()
                with torch.no_grad():
                    total = float(sum(held_out_losses()))
                if total < best_loss:
                    best, best_loss, best_epoch = weights(), total, epoch
                elif epoch - best_epoch >= options.patience * options.check_every:
                    break
        return best or weights()

    @classmethod
    def _build_seeded(cls, options: OptionsT, layout: Layout, activities: int, seed: int) -> nn.Module:
        blank = np.zeros((1, layout.window_samples, layout.sensor.width), np.float32)
        with _BUILD_LOCK, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls._build(options, cls._inputs(blank, layout).shape[1:], activities)

    @cached_property
    def _population(self) -> NetworkState:
        return NetworkState.from_weights(self.weights)

    @cached_property
    def network(self) -> Any:
        """The trained module. It is in eval mode, so that windows do not affect one another."""
        network = self._build_seeded(self.options, self.layout, len(self.activities), self.seed)
        network.load_state_dict(self._population.parameters, assign=True)
        return network.eval().requires_grad_(False)

    def images(self, windows: Array) -> Tensor:
        """Return windows (n, time, channels) as the network's inputs."""
        return torch.from_numpy(self._population.preprocessing.images(windows, self.layout, self._inputs))
