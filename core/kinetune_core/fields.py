"""Field types and base classes that the nouns' schemas share."""

from datetime import date
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
MAX_ACTIVITIES = 200
MAX_INTEGER = 2**31 - 1


def _distinct(names: list[str]) -> list[str]:
    if len({name.casefold() for name in names}) != len(names):
        raise ValueError("an activity is listed twice")
    return names


Id = Annotated[str, Field(pattern=ID_PATTERN)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]+$", max_length=100)]
Activities = Annotated[list[Name], Field(min_length=1, max_length=MAX_ACTIVITIES), AfterValidator(_distinct)]
Day = Annotated[date, Field(ge=date(2010, 1, 1), le=date(2200, 1, 1))]
Count = Annotated[int, Field(ge=0, le=MAX_INTEGER)]


class Request(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True)
