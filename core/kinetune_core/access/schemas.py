from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from kinetune_core.db.paging import PageRequest
from kinetune_core.fields import Id, Name, Reply, Request
from kinetune_ml.reading.hints import AnyPlatform, Platform

Role = Literal["ops", "clinician", "device", "metrics"]

_SCOPE_FIELDS = {"ops": (), "clinician": ("cohorts",), "device": ("cohort", "person"), "metrics": ()}


class TokenCreate(Request):
    role: Role
    owner: Name | None = Field(default=None, description="Who holds the token.")
    cohorts: list[Id] | None = Field(default=None, max_length=1000)
    cohort: Id | None = None
    person: Id | None = None
    platform: AnyPlatform | None = Field(default=None, description="For the signals that name none.")
    expires_in_s: int | None = Field(default=None, ge=1, le=10**9, description="By default, it lasts until revoked.")

    @model_validator(mode="after")
    def _scope_fits_role(self) -> Self:
        needed = _SCOPE_FIELDS[self.role]
        if tuple(name for name in ("cohorts", "cohort", "person") if getattr(self, name)) != needed:
            raise ValueError(f"the role {self.role} takes {' and '.join(needed) or 'no cohort or person'}")
        return self


class TokenView(Reply):
    id: str
    kind: Literal["bearer", "cookie", "code"]
    role: Role
    owner: str | None
    cohorts: list[str] | None
    cohort: str | None
    person: str | None
    platform: Platform | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewToken(TokenView):
    token: str = Field(description="Shown only here; the service keeps a hash.", repr=False)


class TokenFilter(PageRequest):
    cohort: Id | None = None
    person: Id | None = None
    active: bool = Field(default=False, description="Leave out those that are revoked or expired.")


_SECRET = r"^\s*[!-~]{1,200}\s*$"
Secret = Annotated[str, Field(pattern=_SECRET, repr=False)]


class PairingRedeem(Request):
    code: Secret
    platform: AnyPlatform | None = None
    replaces: str | None = Field(
        default=None, pattern=_SECRET, repr=False, description="The phone's earlier token, which this ends."
    )


class Pairing(Reply):
    url: str = Field(description="For the patient's phone to open. It works once.", repr=False)
    qr_code: str = Field(description="The same, as an SVG image in a data URL.", repr=False)
    expires_at: datetime


class SignIn(Request):
    token: Secret = Field(description="A staff token, or the code in a sign-in link.")


class SignedIn(Reply):
    role: Role
    owner: str | None
    csrf_token: str = Field(description="With the cookie, every request but a GET needs this as X-CSRF-Token.")
