"""PCA and a linear SVM, as the template paper uses them, folded into one linear map."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from kinetune_ml.arrays import Array
from kinetune_ml.named_arrays import NamedArrays, StoredAs

#: PCA keeps this share of the variance: nearly all, so that it only removes redundant features.
_KEPT_VARIANCE = 0.9999
#: This bounds the cost of fitting the SVM.
_MAX_COMPONENTS = 256


@dataclass(eq=False, repr=False)
class LinearSvm(NamedArrays):
    """One-against-the-rest classifiers on raw features, with the standardisation and the PCA folded in."""

    #: (features, activities)
    weight: Annotated[Array, StoredAs("svm_weight")]
    bias: Annotated[Array, StoredAs("svm_bias")]

    def margins(self, features: Array) -> Array:
        """Return each row's margin for each activity: (n, activities)."""
        return features @ self.weight + self.bias


def fit_linear_svm(features: Array, labels: Array, penalty: float) -> LinearSvm:
    """Standardise, project and fit, with every activity weighted alike. `penalty` is the SVM's C."""
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    mean, spread = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
    scale = 1 / np.where(spread > 1e-6, spread, np.inf)
    standard = (features - mean) * scale
    pca = PCA(min(_MAX_COMPONENTS, *standard.shape), random_state=0).fit(standard)
    kept = np.searchsorted(pca.explained_variance_ratio_.cumsum(), _KEPT_VARIANCE) + 1
    components = pca.components_[:kept]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=penalty, dual=False, class_weight="balanced").fit(standard @ components.T, labels)
    weight, bias = svm.coef_ @ components * scale, svm.intercept_
    if len(weight) == 1:
        # For two activities, scikit-learn fits only the second one's margin.
        weight, bias = np.vstack([-weight, weight]), np.hstack([-bias, bias])
    return LinearSvm(weight.T, bias - weight @ mean)
