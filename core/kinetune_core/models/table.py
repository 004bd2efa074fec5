from typing import Any

from pydantic import JsonValue
from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.db.columns import KEYS_NEVER_REUSED, Base, Created, Key, TypedJson, belongs_to
from kinetune_core.jobs.results import Promotion, VersionScores
from kinetune_core.models.enrolment_schemas import Findings
from kinetune_ml import Model


class ModelVersion(Base):
    __tablename__ = "model_versions"
    __table_args__ = (UniqueConstraint("cohort_key", "version"), KEYS_NEVER_REUSED)

    key: Mapped[Key]
    cohort_key: Mapped[int] = belongs_to("cohorts.key")
    version: Mapped[int]
    method: Mapped[str]
    #: These and `details` differ from method to method.
    options: Mapped[dict[str, JsonValue]]
    seed: Mapped[int]
    activities: Mapped[list[str]]
    people: Mapped[int]
    scores: Mapped[VersionScores | None] = mapped_column(TypedJson(VersionScores))
    details: Mapped[dict[str, JsonValue]]
    #: Whether it went live when it was trained, and the evidence.
    promotion: Mapped[Promotion | None] = mapped_column(TypedJson(Promotion))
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
    """A person that a version was trained on."""

    __tablename__ = "trained_on"

    version_key: Mapped[int] = belongs_to("model_versions.key", primary_key=True)
    person_key: Mapped[int] = belongs_to("people.key", primary_key=True, index=True)


class TrainingSource(Base):
    """A labelled recording or a corrected set that a version was trained on. It outlasts both, but not their person."""

    __tablename__ = "training_sources"

    version_key: Mapped[int] = belongs_to("model_versions.key", primary_key=True)
    #: The id of the recording or of the correction.
    source_id: Mapped[str] = mapped_column(primary_key=True)
    recording_id: Mapped[str] = mapped_column(index=True)
    person_key: Mapped[int] = belongs_to("people.key", index=True)


#: Models of format 1 predict, but cannot analyse a session. Each answers until its successor is stored.
FORMAT = 2


class StoredPersonalModel(Base):
    """One model version, adapted to one revision of one person's support set."""

    __tablename__ = "personal_models"
    __table_args__ = (UniqueConstraint("person_key", "version", "support_revision"), KEYS_NEVER_REUSED)

    key: Mapped[Key]
    person_key: Mapped[int] = belongs_to("people.key")
    version_key: Mapped[int] = belongs_to("model_versions.key")
    version: Mapped[int]
    support_revision: Mapped[int]
    format: Mapped[int] = mapped_column(default=FORMAT, server_default="1")
    #: Whether it has served as `live`, and so may stand in while its successor is built.
    was_live: Mapped[bool]
    #: What the enrolment check made of the support set.
    findings: Mapped[Findings] = mapped_column(TypedJson(Findings))
    created_at: Mapped[Created]
    #: `kinetune_ml.PersonalModel.to_bytes()`.
    weights: Mapped[bytes] = mapped_column(deferred=True)
