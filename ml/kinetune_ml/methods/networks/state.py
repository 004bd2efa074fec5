"""The stored state of the methods that use torch."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kinetune_ml.arrays import Array, Weights
from kinetune_ml.methods.networks.inputs import Preprocessing
from kinetune_ml.named_arrays import NamedArrays


@dataclass(eq=False, repr=False)
class NamedTensors(NamedArrays):
    """As `NamedArrays`, for a dataclass whose fields are tensors on the CPU. They share memory with their arrays."""

    @staticmethod
    def _reader(stored_name: str) -> Callable[[Weights], Tensor]:
        return lambda weights: torch.from_numpy(weights[stored_name])

    @staticmethod
    def _to_array(value: Tensor) -> Array:
        return value.contiguous().numpy()


@dataclass(frozen=True, eq=False, repr=False)
class NetworkState:
    """What training learns, for a method that is one torch module."""

    preprocessing: Preprocessing
    #: The module's `state_dict`. Its names are the module's own, and `load_state_dict` checks them.
    parameters: dict[str, Tensor]

    @classmethod
    def snapshot(cls, network: nn.Module, preprocessing: Preprocessing) -> "NetworkState":
        """Copy a module's present parameters to the CPU."""
        return cls(preprocessing, {name: part.cpu().clone() for name, part in network.state_dict().items()})

    @classmethod
    def from_weights(cls, weights: Weights) -> "NetworkState":
        preprocessing = Preprocessing.from_weights(weights)
        names = weights.keys() - preprocessing.to_weights().keys()
        return cls(preprocessing, {name: torch.from_numpy(weights[name]) for name in names})

    def to_weights(self) -> Weights:
        parameters = {name: part.contiguous().numpy() for name, part in self.parameters.items()}
        return self.preprocessing.to_weights() | parameters
