"""The registry of methods. A method's module is imported on first use."""

from pkgutil import resolve_name
from typing import Any

from kinetune_ml.arrays import unpack
from kinetune_ml.errors import InputError
from kinetune_ml.methods.calibration import Calibration
from kinetune_ml.methods.contract import Model
from kinetune_ml.signals.layout import Layout

#: Each method's class, as `module:name`.
METHODS = {
    "ridge": "kinetune_ml.methods.ridge.model:Ridge",
    "proto": "kinetune_ml.methods.proto:Proto",
    "maml": "kinetune_ml.methods.maml.model:Maml",
    "relation": "kinetune_ml.methods.relation:Relation",
    "matching": "kinetune_ml.methods.matching:Matching",
    "supervised": "kinetune_ml.methods.supervised:Supervised",
    "dtw": "kinetune_ml.methods.dtw:Dtw",
    "features": "kinetune_ml.methods.handcrafted:Handcrafted",
}
#: What is trained for each kind of sensor, unless another method is asked for.
DEFAULT_METHODS = {"motion": "ridge", "frames": "proto"}
#: What a cohort starts with, before anything is trained: a method that needs no population.
FIRST_METHODS = {"motion": "ridge", "frames": "dtw"}


def method_named(name: str) -> type[Model[Any]]:
    """Import a registered method, and return its class."""
    if name not in METHODS:
        raise InputError("unknown_method", f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return resolve_name(METHODS[name])


def load_model(data: bytes) -> Model[Any]:
    """Read what `Model.to_bytes` wrote."""
    header, weights = unpack(data)
    if "method" not in header:
        raise InputError("not_a_model", "This is a personal model. Read it with Model.load_personal.")
    method = method_named(header["method"])
    return method(
        Layout.model_validate(header["layout"]),
        tuple(header["activities"]),
        method.parse_options(header["options"]),
        header["seed"],
        weights,
        Calibration(**header["calibration"]),
    )
