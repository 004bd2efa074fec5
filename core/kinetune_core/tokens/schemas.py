from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from kinetune_core.fields import Id, Name, Reply, Request
from kinetune_ml.reading.hints import AnyPlatform, Platform

Role = Literal["ops", "clinician", "device"]

_SCOPE_FIELDS = {"ops": (), "clinician": ("cohorts",), "device": ("cohort", "person")}


class TokenCreate(Request):
    role: Role
    owner: Name | None = Field(default=None, description="Who holds the token.")
    cohorts: list[Id] | None = Field(default=None, max_length=1000)
    cohort: Id | None = None
    person: Id | None = None
    platform: AnyPlatform | None = Field(default=None, description="For the signals that name none.")

    @model_validator(mode="after")
    def _scope_fits_role(self) -> Self:
        needed = _SCOPE_FIELDS[self.role]
        if tuple(name for name in ("cohorts", "cohort", "person") if getattr(self, name)) != needed:
            raise ValueError(f"the role {self.role} takes {' and '.join(needed) or 'no cohort or person'}")
        return self


class TokenView(Reply):
    id: str
    role: Role
    owner: str | None
    cohorts: list[str] | None
    cohort: str | None
    person: str | None
    platform: Platform | None
    created_at: datetime
    revoked_at: datetime | None


class NewToken(TokenView):
    token: str = Field(description="Shown only here; the service keeps a hash.", repr=False)
