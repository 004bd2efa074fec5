"""MN^p: a matching network, which attends to the support by cosine similarity (Vinyals and others, 2016)."""

from pydantic import Field
from torch import Tensor
from torch.nn import functional

from kinetune_ml.methods.networks.encoders import ImageShape
from kinetune_ml.methods.networks.episodic_model import Comparer, EpisodicModel, EpisodicOptions


class MatchingOptions(EpisodicOptions):
    tasks_per_epoch: int = Field(default=16, ge=1, le=10_000)
    sharpness: float = Field(default=10, gt=0, le=30, description="Multiplies the cosine before the softmax.")


class MatchingNetwork(Comparer):
    def __init__(self, options: MatchingOptions, image: ImageShape) -> None:
        super().__init__(options, image)
        self.sharpness = options.sharpness

    def summarise(self, support: Tensor, shares: Tensor) -> dict[str, Tensor]:
        return {"support": functional.normalize(support.flatten(1)), "shares": shares}

    def compare(self, queries: Tensor, summary: dict[str, Tensor]) -> Tensor:
        """An activity's attention is averaged, not summed, so that having more windows wins it nothing."""
        cosines = functional.normalize(queries.flatten(1)) @ summary["support"].T
        return ((self.sharpness * cosines).exp() @ summary["shares"].T).log()


class Matching(EpisodicModel[MatchingOptions]):
    name = "matching"
    options_type = MatchingOptions

    @classmethod
    def _build(cls, options: MatchingOptions, image: ImageShape, activities: int) -> MatchingNetwork:
        return MatchingNetwork(options, image)
