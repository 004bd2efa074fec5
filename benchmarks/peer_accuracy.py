"""The peer's error on the folds and splits that `in_the_home` uses: aeon's MiniRocket, with ridge regression.

python -m benchmarks.peer_accuracy DATA_DIR [SET ...]

Each cell is the peer's best of fitting on the population, on the support, or on both with the support weighted 1 or
30, at any of three penalties. A person's fit is the exact update of the population's.
"""

import sys
from collections import defaultdict

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from scipy.linalg import cho_factor, cho_solve
from sklearn.linear_model import RidgeClassifierCV
from sklearn.preprocessing import StandardScaler

import kinetune_ml as ml
from benchmarks.in_the_home import SETS, show_table
from kinetune_ml.datasets import load_dataset
from kinetune_ml.features.augmentation import Augmentation
from kinetune_ml.methods.validation import protocols
from kinetune_ml.methods.validation.folds import make_folds, splits

PENALTIES = (10, 300, 10_000)
TURN = Augmentation(degrees=42)


class Peer:
    """With `copies`, every fitted window comes with so many turned copies, and they share its weight."""

    def __init__(self, population, copies):
        self.layout, self.activities, self.copies = population.layout, population.activities, copies
        self.rng = np.random.default_rng(0)
        windows = ml.LabelledWindows.joined(population)
        self.rocket, self.scaler = MiniRocket(4000, random_state=0), StandardScaler()
        self.scaler.fit(self.rocket.fit_transform(windows.values.mT.copy()))
        rows, targets = self.augment(windows)
        gram = (rows.T @ rows).astype(float) / (1 + copies)
        self.factors = [cho_factor(gram + penalty * np.eye(len(gram))) for penalty in PENALTIES]
        self.priors = [cho_solve(factor, rows.T @ targets) / (1 + copies) for factor in self.factors]

    def features(self, values):
        rows = self.scaler.transform(self.rocket.transform(values.mT.copy()))
        return np.hstack([rows, np.ones((len(rows), 1), np.float32)])

    def augment(self, windows):
        turned = (self.features(TURN.apply(windows.values, self.layout.sensor, self.rng)) for _ in range(self.copies))
        rows = np.concatenate([self.features(windows.values), *turned])
        labels = np.resize(windows.labels(self.activities), len(rows))
        return rows, 2 * np.eye(len(self.activities), dtype=np.float32)[labels] - 1

    def fits(self, support):
        """The weights (features, activities) of each way to fit."""
        rows, targets = self.augment(support)
        fits, noise = {}, (1 + self.copies) * np.eye(len(rows))
        for penalty, factor, prior in zip(PENALTIES, self.factors, self.priors, strict=True):
            fits["population", penalty], spread = prior, cho_solve(factor, rows.T, check_finite=False)
            for weight in (1, 30):
                duals = np.linalg.solve(rows @ spread + noise / weight, targets - rows @ prior)
                fits["both", penalty, weight] = prior + spread @ duals
        alone = RidgeClassifierCV(np.logspace(-3, 3, 10)).fit(rows[:, :-1], targets.argmax(axis=1))
        fits["support"] = np.zeros_like(prior)
        fits["support"][:, alone.classes_] = np.vstack([alone.coef_.T, alone.intercept_])
        return fits

    def errors(self, fits, split):
        rows, truth = self.features(split.queries.values), split.queries.labels(self.activities)
        own = np.unique(split.support.labels(self.activities))
        for name, weights in fits.items():
            wrong = own[(rows @ weights[:, own]).argmax(axis=1)] != truth
            yield name, np.mean([wrong[truth == label].mean() for label in np.unique(truth)])


def figures(dataset):
    errors = defaultdict(lambda: defaultdict(list))
    for fold in make_folds(dataset.population(), 5):
        for title, copies in (("Peer", 0), ("Peer with turned copies", 3)):
            peer = Peer(fold.train, copies)
            both = (splits(fold.test, protocol, 5, 0) for protocol in (protocols.enrolment, protocols.reworn))
            for (_, enrolment), (_, reworn) in zip(*both, strict=True):
                fits = peer.fits(enrolment.support)
                for protocol, split in (("enrolment", enrolment), ("reworn", reworn)) if len(reworn.queries) else ():
                    for fit, error in peer.errors(fits, split):
                        errors[f"{title}, `{protocol}`"][fit].append(error)
    return {row: min(map(np.mean, fits.values())) for row, fits in errors.items()}


def main(data, *sets):
    show_table(sets or SETS, lambda name: figures(load_dataset(name, data)))


if __name__ == "__main__":
    main(*sys.argv[1:])
