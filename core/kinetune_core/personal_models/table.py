from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from kinetune_core.columns import KEYS_NEVER_REUSED, Base, Created, Key, belongs_to

#: Models of format 1 predict, but cannot analyse a session. Each answers until its successor is stored.
FORMAT = 2


class StoredPersonalModel(Base):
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
    #: What the enrolment check made of the support set, as `Findings`.
    findings: Mapped[dict[str, Any]]
    created_at: Mapped[Created]
    #: `kinetune_ml.PersonalModel.to_bytes()`.
    weights: Mapped[bytes] = mapped_column(deferred=True)
