"""Balanced accuracy, per person and overall."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any


@dataclass
class Scores:
    """Results on test people. `confusion` counts windows by (true, predicted) activity."""

    per_person: dict[str, float] = field(default_factory=dict)
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, person: str, truth: Iterable[str], predicted: Iterable[str]) -> None:
        """Add one person's true and predicted activities."""
        pairs = Counter(zip(truth, predicted, strict=True))
        totals = Counter(true for true, _ in pairs.elements())
        self.per_person[person] = fmean(pairs[true, true] / total for true, total in totals.items())
        self.confusion += pairs

    def update(self, other: "Scores") -> None:
        self.per_person |= other.per_person
        self.confusion += other.confusion

    @property
    def accuracy(self) -> float:
        """Balanced accuracy, averaged over people."""
        return fmean(self.per_person.values())

    @property
    def window_accuracy(self) -> float:
        """The share of all windows that were right, with no balancing."""
        return (
            sum(count for (true, predicted), count in self.confusion.items() if true == predicted)
            / self.confusion.total()
        )

    def summary(self) -> dict[str, Any]:
        """Return the figures as JSON, naming no person. Rows of `confusion` are true activities."""
        activities = sorted({activity for pair in self.confusion for activity in pair})
        return {
            "accuracy": self.accuracy,
            "window_accuracy": self.window_accuracy,
            "people": len(self.per_person),
            "activities": activities,
            "confusion": [[self.confusion[true, predicted] for predicted in activities] for true in activities],
        }
