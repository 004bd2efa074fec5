"""What each kind of job is asked to do. The fields are stored with the job, as JSON."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, JsonValue

JobKind = Literal["train", "personalise", "analyse"]
PromotionPolicy = Literal["if_better", "always", "never"]

QUEUES = ("train", "personalise")
#: Within a queue the lowest rank goes first. Someone is waiting for an enrolment, less so for an analysis, and no one
#: for a rollout's backlog.
BACKLOG_RANK = 2


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: ClassVar[JobKind]
    queue: ClassVar[str]
    rank: ClassVar[int] = 0

    def to_json(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude_none=True)


class Train(Arguments):
    kind = "train"
    queue = "train"

    method: str
    promote: PromotionPolicy
    options: dict[str, JsonValue]
    seed: int
    #: The cohort's `alias_revision` when the training was requested. It differs later if ops have set `live` since.
    alias_revision: int
    #: The withdrawn version that this training is to replace.
    replaces: int | None = None
    #: The version that is live until then.
    stand_in: int | None = None


class Personalise(Arguments):
    kind = "personalise"
    queue = "personalise"

    #: `None` stands for whichever version is live when the job runs.
    version: int | None = None


class Analyse(Arguments):
    kind = "analyse"
    queue = "personalise"
    rank = 1


JobArguments = Train | Personalise | Analyse
ARGUMENTS_OF: dict[JobKind, type[JobArguments]] = {"train": Train, "personalise": Personalise, "analyse": Analyse}
