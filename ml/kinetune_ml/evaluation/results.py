"""The results of a study, and the significance of their differences."""

from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from scipy.stats import wilcoxon

from kinetune_ml.methods.validation.scores import Scores

#: A difference is significant if its p-value is under this.
_SIGNIFICANCE = 0.05


@dataclass
class Run:
    """One method's scores under one protocol, at one Ks and Kq, over all folds."""

    method: str
    protocol: str
    shots: int
    queries: int | None = None
    scores: Scores = field(default_factory=Scores)
    #: Each fold's `Model.details`.
    details: list[dict[str, Any]] = field(default_factory=list)
    #: Scores by `shots`, adaptation `step` or training `epoch`.
    curves: dict[str, dict[int, Scores]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.method if self.queries is None else f"{self.method} (Kq = {self.queries})"

    def curve(self, name: str) -> dict[int, float]:
        """Return accuracy at the points that every test person reached, so that the points are comparable."""
        points = self.curves.get(name, {})
        people = max((len(scores.per_person) for scores in points.values()), default=0)
        return {x: scores.accuracy for x, scores in sorted(points.items()) if 0 < len(scores.per_person) == people}

    def to_json(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "protocol": self.protocol,
            "shots": self.shots,
            "queries": self.queries,
            **self.scores.summary(),
            "per_person": self.scores.per_person,
            "details": self.details,
            "curves": {name: self.curve(name) for name in self.curves},
        }


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    protocol: str
    shots: int
    #: The first's accuracy less the second's.
    difference: float
    p_value: float

    @property
    def verdict(self) -> str:
        if self.p_value >= _SIGNIFICANCE:
            return "no clear difference"
        return "better" if self.difference > 0 else "worse"


def signed_rank_p(first: dict[str, float], second: dict[str, float]) -> float:
    """Return the p-value of the two-sided Wilcoxon signed-rank test, paired by person."""
    differences = np.round([first[person] - second[person] for person in first.keys() & second.keys()], 12)
    return float(wilcoxon(np.sort(differences)).pvalue) if differences.any() else 1.0


@dataclass(frozen=True)
class Results:
    runs: list[Run]
    folds: int
    seed: int

    def comparisons(self) -> list[Comparison]:
        """Compare every pair of runs that were scored on the same queries."""
        return [
            Comparison(
                a.name,
                b.name,
                a.protocol,
                a.shots,
                a.scores.accuracy - b.scores.accuracy,
                signed_rank_p(a.scores.per_person, b.scores.per_person),
            )
            for a, b in combinations(self.runs, 2)
            if (a.protocol, a.shots) == (b.protocol, b.shots)
        ]

    def to_json(self) -> dict[str, Any]:
        """Return the first run's figures at the top level, and every run's under `runs`."""
        runs = [run.to_json() for run in self.runs]
        comparisons = [asdict(comparison) for comparison in self.comparisons()]
        return runs[0] | {"folds": self.folds, "seed": self.seed, "runs": runs, "comparisons": comparisons}
