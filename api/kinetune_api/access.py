"""Permissions, as named dependencies. A route's parameters say who may call it."""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer

from kinetune_api.authentication import authenticate
from kinetune_api.context import Context
from kinetune_api.service import Service
from kinetune_core.fields import ID_PATTERN, MAX_INTEGER
from kinetune_core.people.schemas import PersonRef

PathId = Annotated[str, Path(pattern=ID_PATTERN)]
PathVersion = Annotated[int, Path(ge=0, le=MAX_INTEGER)]


async def _service(request: Request) -> Service:
    return Service.of(request)


class _Bearer(HTTPBearer):
    async def __call__(self, request: Request) -> Context:  # type: ignore[override]
        return await authenticate(request)


#: For a route that needs no token.
Public = Annotated[Service, Depends(_service)]
#: For a route that needs a valid token, of any role.
Authenticated = Annotated[Context, Depends(_Bearer(scheme_name="token"))]


async def _ops(context: Authenticated) -> Context:
    context.caller.require_ops()
    return context


async def _staff(context: Authenticated) -> Context:
    context.caller.require_staff()
    return context


Ops = Annotated[Context, Depends(_ops)]
Staff = Annotated[Context, Depends(_staff)]


async def _ops_cohort(_: Ops, cohort: PathId) -> str:
    return cohort


async def _staff_cohort(context: Staff, cohort: PathId) -> str:
    context.caller.require_cohort(cohort)
    return cohort


async def _own_cohort(context: Authenticated, cohort: PathId) -> str:
    context.caller.require_cohort(cohort)
    return cohort


async def _staff_person(context: Staff, cohort: PathId, person: PathId) -> PersonRef:
    return context.caller.reach(cohort, person)


async def _own_person(context: Authenticated, cohort: PathId, person: PathId) -> PersonRef:
    return context.caller.reach(cohort, person)


#: The cohort in the path, for ops.
OpsCohort = Annotated[str, Depends(_ops_cohort)]
#: The cohort in the path, for ops and its clinicians.
StaffCohort = Annotated[str, Depends(_staff_cohort)]
#: The cohort in the path, for ops, its clinicians and its people's devices.
OwnCohort = Annotated[str, Depends(_own_cohort)]
#: The person in the path, for ops and the cohort's clinicians.
StaffPerson = Annotated[PersonRef, Depends(_staff_person)]
#: The person in the path, for ops, the cohort's clinicians and the person's own device.
OwnPerson = Annotated[PersonRef, Depends(_own_person)]
