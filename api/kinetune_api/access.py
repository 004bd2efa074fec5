"""Permissions, as named dependencies. A route's parameters say who may call it."""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer

from kinetune_api.authentication import authenticate
from kinetune_api.service import Service
from kinetune_core.access.caller import Caller
from kinetune_core.fields import ID_PATTERN, MAX_INTEGER
from kinetune_core.people.schemas import PersonRef

PathId = Annotated[str, Path(pattern=ID_PATTERN)]
PathVersion = Annotated[int, Path(ge=0, le=MAX_INTEGER)]


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        return await authenticate(request)


Anyone = Annotated[Caller, Depends(_Bearer(scheme_name="token"))]


async def _service(request: Request) -> Service:
    return Service.of(request)


async def _ops(caller: Anyone) -> Caller:
    caller.require_ops()
    return caller


async def _staff(caller: Anyone) -> Caller:
    caller.require_staff()
    return caller


Using = Annotated[Service, Depends(_service)]
Ops = Annotated[Caller, Depends(_ops)]
Staff = Annotated[Caller, Depends(_staff)]


async def _ops_cohort(_: Ops, cohort: PathId) -> str:
    return cohort


async def _staff_cohort(caller: Staff, cohort: PathId) -> str:
    caller.require_cohort(cohort)
    return cohort


async def _any_cohort(caller: Anyone, cohort: PathId) -> str:
    caller.require_cohort(cohort)
    return cohort


async def _staff_person(caller: Staff, cohort: PathId, person: PathId) -> PersonRef:
    return caller.reach(cohort, person)


async def _own_person(caller: Anyone, cohort: PathId, person: PathId) -> PersonRef:
    return caller.reach(cohort, person)


#: The cohort in the path: for ops; for its clinicians too; for its people's devices too.
OpsCohort = Annotated[str, Depends(_ops_cohort)]
StaffCohort = Annotated[str, Depends(_staff_cohort)]
OwnCohort = Annotated[str, Depends(_any_cohort)]
#: The person in the path: for ops and the cohort's clinicians; for the person's device too.
StaffPerson = Annotated[PersonRef, Depends(_staff_person)]
OwnPerson = Annotated[PersonRef, Depends(_own_person)]
