from dataclasses import dataclass

from kinetune_ml.layout import Layout
from kinetune_ml.population import Population, Recording


@dataclass(frozen=True)
class Dataset:
    """Labelled recordings, each person's in the order they were made, and the usual way to window them."""

    layout: Layout
    recordings: list[Recording]

    def population(self) -> Population:
        return Population.from_recordings(self.recordings, self.layout)
