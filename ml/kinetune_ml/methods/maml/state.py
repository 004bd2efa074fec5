"""The parameters of MAML's network, on either encoder."""

from dataclasses import dataclass

from torch import Tensor

from kinetune_ml.methods.networks.inputs import Preprocessing
from kinetune_ml.methods.networks.state import NamedTensors
from kinetune_ml.named_arrays import NamedArrays


@dataclass(eq=False, repr=False)
class MamlParameters(NamedTensors):
    #: The first layer: linear or convolutional.
    first: Tensor
    first_bias: Tensor
    #: Batch norm.
    gain: Tensor
    shift: Tensor
    #: The last layer, with one row for each activity.
    weight: Tensor
    bias: Tensor

    def as_list(self) -> list[Tensor]:
        """Return the parameters in the order of the fields, as optimisers and autograd take them."""
        return [self.first, self.first_bias, self.gain, self.shift, self.weight, self.bias]


@dataclass(eq=False, repr=False)
class MamlPopulation(NamedArrays):
    """What training learns: the parameters that every person's adaptation starts from."""

    preprocessing: Preprocessing
    parameters: MamlParameters
