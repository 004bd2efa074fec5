from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from kinetune_core.db.paging import PageRequest
from kinetune_core.fields import Id, Reply


@dataclass
class AuditEvent:
    """What one request does. It becomes an entry in the log when the request changes something, or succeeds."""

    request_id: str
    token_id: str | None
    owner: str | None
    role: str
    action: str
    cohort: str | None
    person: str | None
    subject: str | None
    is_recorded: bool = False


class AuditFilter(PageRequest):
    cohort: Id | None = None
    person: Id | None = None


class AuditView(Reply):
    at: datetime
    request_id: str
    token_id: str | None
    owner: str | None
    role: str
    action: str = Field(description="The route's operation id.")
    cohort: str | None
    person: str | None
    subject: str | None = Field(description="The recording, token or job that the path names.")
