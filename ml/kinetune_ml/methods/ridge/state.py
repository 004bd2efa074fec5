"""What `ridge` stores: for the population, and for one person."""

from dataclasses import dataclass
from typing import Annotated

from kinetune_ml.arrays import Array
from kinetune_ml.features.motion import Extractor
from kinetune_ml.methods.ridge.orientation import UsualOrientation
from kinetune_ml.named_arrays import NamedArrays, StoredAs


@dataclass(eq=False, repr=False)
class ScaledFeatures(NamedArrays):
    """A feature extractor, with each feature's mean and the inverse of its standard deviation."""

    extractor: Extractor
    mean: Annotated[Array, StoredAs("centre")]
    scale: Array

    def standardise(self, windows: Array) -> Array:
        """Return the standardised features (n, features) of windows at the feature rate."""
        features = self.extractor(windows)
        features -= self.mean
        features *= self.scale
        return features


@dataclass(eq=False, repr=False)
class RidgePopulation(NamedArrays):
    """What training learns. A model that was trained on no one has none of it."""

    features: ScaledFeatures
    orientation: UsualOrientation
    #: `W` (features, activities), the prior's mean, on standardised features.
    prior: Array
    #: `P` (features, features), the prior's covariance.
    covariance: Array
    #: Maps raw features to the discriminant space: (features, directions).
    projection: Annotated[Array, StoredAs("space")]


@dataclass(eq=False, repr=False)
class ActivityGaussians(NamedArrays):
    """Where each of a person's activities lies in the discriminant space."""

    #: (activities, directions)
    means: Annotated[Array, StoredAs("places")]
    #: Inverse covariances: (activities, directions, directions).
    precisions: Array


@dataclass(eq=False, repr=False)
class RidgePerson(NamedArrays):
    """What enrolment learns."""

    #: `windows @ rotation` are in the population's usual orientation.
    rotation: Annotated[Array, StoredAs("turn")]
    #: The regression (features, activities) on raw features: the standardisation is folded in.
    weight: Array
    bias: Array
    #: Only with a population and a support set.
    gaussians: ActivityGaussians | None
    #: Only without a population, when the features are fitted on the support set.
    own_features: ScaledFeatures | None
