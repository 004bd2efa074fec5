"""`ridge` and `proto` together. They err on different windows, most of all once the sensor has been put back on."""

from functools import cached_property
from typing import Any

from pydantic import Field

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.layout import Frozen
from kinetune_ml.methods.contract import Epoch, Model, Support, Training
from kinetune_ml.methods.proto import Proto, ProtoOptions
from kinetune_ml.methods.ridge import Ridge, RidgeOptions


class FusedOptions(Frozen):
    proto_weight: float = Field(default=0.1, ge=0, le=10)
    epochs: int = Field(default=40, ge=1, le=100_000, description="Of `proto`.")


def _parts(options: FusedOptions) -> list[tuple[type[Model[Any]], Frozen]]:
    return [(Ridge, RidgeOptions()), (Proto, ProtoOptions(epochs=options.epochs))]


class Fused(Model[FusedOptions]):
    name = "fused"
    options_type = FusedOptions
    sensors = ("motion",)

    @classmethod
    def _train(cls, training: Training[FusedOptions]) -> Weights:
        def observe(epoch: Epoch) -> None:
            training.report(epoch.number, epoch.total, None)

        weights: Weights = {}
        for kind, options in _parts(training.options):
            own = Training(kind, training.population, options, training.seed, observe if kind is Proto else None)
            weights |= _named(kind.name, kind.train(own).weights)
        training.report(1, 1, lambda: weights)
        return weights

    @cached_property
    def _models(self) -> list[Model[Any]]:
        parts = _parts(self.options)
        return [
            kind(self.layout, self.activities, options, self.seed, _own(kind.name, self.weights))
            for kind, options in parts
        ]

    def _personalise(self, support: Support) -> Weights:
        ridge, proto = (_named(model.name, model._personalise(support)) for model in self._models)
        return ridge | proto

    def _score(self, personal: Weights, windows: Array) -> Array:
        return self._score_and_doubt(personal, windows)[0]

    def _score_and_doubt(self, personal: Weights, windows: Array) -> tuple[Array, Array | None]:
        ridge, proto = self._models
        logits, doubt = ridge._score_and_doubt(_own(ridge.name, personal), windows)
        return logits + self.options.proto_weight * proto._score(_own(proto.name, personal), windows), doubt


def _named(part: str, weights: Weights) -> Weights:
    return {f"{part}.{name}": array for name, array in weights.items()}


def _own(part: str, weights: Weights) -> Weights:
    return {name.partition(".")[2]: array for name, array in weights.items() if name.startswith(f"{part}.")}
