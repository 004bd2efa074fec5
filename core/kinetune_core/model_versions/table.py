from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.columns import KEYS_NEVER_REUSED, Base, Created, Key, belongs_to
from kinetune_ml import Model


class ModelVersion(Base):
    __tablename__ = "model_versions"
    __table_args__ = (UniqueConstraint("cohort_key", "version"), KEYS_NEVER_REUSED)

    key: Mapped[Key]
    cohort_key: Mapped[int] = belongs_to("cohorts.key")
    version: Mapped[int]
    method: Mapped[str]
    options: Mapped[dict[str, Any]]
    seed: Mapped[int]
    activities: Mapped[list[str]]
    people: Mapped[int]
    scores: Mapped[dict[str, Any] | None]
    details: Mapped[dict[str, Any]]
    #: Whether it went live when it was trained, and the evidence.
    promotion: Mapped[dict[str, Any] | None]
    erased_people: Mapped[int] = mapped_column(default=0)
    holds_signals: Mapped[bool]
    #: It held signal that has since been erased or withdrawn, so its weights are gone.
    withdrawn: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]
    #: `kinetune_ml.Model.to_bytes()`, which holds the preprocessing too.
    weights: Mapped[bytes] = mapped_column(deferred=True)

    @classmethod
    def holding(cls, model: Model[Any], **columns: Any) -> "ModelVersion":
        return cls(
            method=model.name,
            options=model.options.model_dump(mode="json"),
            seed=model.seed,
            activities=list(model.activities),
            details=model.details | {"calibration": vars(model.calibration)},
            holds_signals=model.holds_signals,
            weights=model.to_bytes(),
            **columns,
        )


class TrainedOn(Base):
    __tablename__ = "trained_on"

    version_key: Mapped[int] = belongs_to("model_versions.key", primary_key=True)
    person_key: Mapped[int] = belongs_to("people.key", primary_key=True, index=True)
