"""PCA and a linear SVM, as the template paper uses them, folded into one linear map."""

import warnings

import numpy as np

from kinetune_ml.arrays import Array, Weights

_KEPT_VARIANCE = 0.9999
_MOST_COMPONENTS = 256


def fit_linear_svm(features: Array, labels: Array, penalty: float) -> Weights:
    """Standardise, project, and fit one activity against the rest, each weighted alike. `penalty` is the SVM's C."""
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    mean, spread = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64)
    scale = 1 / np.where(spread > 1e-6, spread, np.inf)
    standard = (features - mean) * scale
    pca = PCA(min(_MOST_COMPONENTS, *standard.shape), random_state=0).fit(standard)
    components = pca.components_[: np.searchsorted(pca.explained_variance_ratio_.cumsum(), _KEPT_VARIANCE) + 1]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=penalty, dual=False, class_weight="balanced").fit(standard @ components.T, labels)
    weight, bias = svm.coef_ @ components * scale, svm.intercept_
    if len(weight) == 1:
        weight, bias = np.vstack([-weight, weight]), np.hstack([-bias, bias])
    return {"svm_weight": weight.T, "svm_bias": bias - weight @ mean}


def svm_margins(weights: Weights, features: Array) -> Array:
    return features @ weights["svm_weight"] + weights["svm_bias"]
