"""Array types, and the pickle-free format in which models are stored."""

import json
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from kinetune_ml.errors import InputError

Array = NDArray[Any]
#: Arrays by name: the form in which a model's state is stored.
Weights = dict[str, Array]

#: Stored in every model. A file with another number is refused.
FORMAT_VERSION = 1
#: The name of the tensor that holds the JSON header.
_HEADER = "__kinetune__"


def pack(header: dict[str, Any], weights: Weights) -> bytes:
    """Return a safetensors file of the weights, with the JSON header as one more tensor of bytes."""
    text = json.dumps({"format": FORMAT_VERSION, **header}).encode()
    tensors = {name: np.asarray(array, order="C") for name, array in weights.items()}
    return safetensors.numpy.save({**tensors, _HEADER: np.frombuffer(text, np.uint8)})


def unpack(data: bytes) -> tuple[dict[str, Any], Weights]:
    """Return the header and the weights that `pack` wrote."""
    try:
        weights = safetensors.numpy.load(data)
        header = json.loads(weights.pop(_HEADER).tobytes())
    except (safetensors.SafetensorError, KeyError) as error:
        raise InputError("not_a_model", "These bytes are not a Kinetune model.") from error
    if (found := header.pop("format")) != FORMAT_VERSION:
        raise InputError(
            "not_a_model",
            f"The model has format {found}, but this Kinetune reads format {FORMAT_VERSION}. Upgrade it.",
        )
    return header, weights
