"""MN^p: a matching network, which attends to the support by cosine similarity (Vinyals and others, 2016)."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from torch import Tensor
from torch.nn import functional

from kinetune_ml.methods.networks.encoders import ImageShape
from kinetune_ml.methods.networks.episodic_model import Comparer, EpisodicModel, EpisodicOptions
from kinetune_ml.methods.networks.state import NamedTensors
from kinetune_ml.named_arrays import StoredAs


class MatchingOptions(EpisodicOptions):
    tasks_per_epoch: int = Field(default=16, ge=1, le=10_000)
    sharpness: float = Field(default=10, gt=0, le=30, description="Multiplies the cosine before the softmax.")


@dataclass(eq=False, repr=False)
class MatchingPerson(NamedTensors):
    #: The support windows' embeddings, as unit vectors.
    support: Tensor
    #: Averages over each activity's windows: (activities, support windows).
    averaging: Annotated[Tensor, StoredAs("shares")]


class MatchingNetwork(Comparer[MatchingPerson]):
    summary_type = MatchingPerson

    def __init__(self, options: MatchingOptions, image: ImageShape) -> None:
        super().__init__(options, image)
        self.sharpness = options.sharpness

    def summarise(self, support: Tensor, averaging: Tensor) -> MatchingPerson:
        return MatchingPerson(functional.normalize(support.flatten(1)), averaging)

    def compare(self, queries: Tensor, summary: MatchingPerson) -> Tensor:
        """Return each activity's log mean attention. A sum would favour an activity with more windows."""
        cosines = functional.normalize(queries.flatten(1)) @ summary.support.T
        return ((self.sharpness * cosines).exp() @ summary.averaging.T).log()


class Matching(EpisodicModel[MatchingOptions]):
    name = "matching"
    options_type = MatchingOptions

    @classmethod
    def _build(cls, options: MatchingOptions, image: ImageShape, activities: int) -> MatchingNetwork:
        return MatchingNetwork(options, image)
