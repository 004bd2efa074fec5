"""The shortcut answers as FastAPI's own routing does."""

import asyncio
from itertools import product

import httpx
import pytest
from fastapi import APIRouter, Depends, FastAPI, Response

from kinetune_api import problems
from kinetune_api.access import OwnPerson, Staff, StaffPerson
from kinetune_api.app import BUSIEST_ROUTES, create_routes
from kinetune_api.shortcut import Shortcut
from kinetune_core.access.caller import OPERATOR
from kinetune_core.access.schemas import TokenCreate
from kinetune_core.workflows import tokens
from tests.support.clinic import signal
from tests.support.in_process import LocalCohort

ANN = "/v1/cohorts/c/people/ann"
CALLERS = {
    "ops": {"role": "ops"},
    "clinician": {"role": "clinician", "cohorts": ["c"]},
    "device": {"role": "device", "cohort": "c", "person": "ann"},
    "another's device": {"role": "device", "cohort": "c", "person": "bob"},
    "another cohort's clinician": {"role": "clinician", "cohorts": ["other"]},
    "metrics": {"role": "metrics"},
}
TARGETS = [
    f"{ANN}/predictions",
    f"{ANN}/predictions?model=7",
    f"{ANN}/predictions?model=latest",
    f"{ANN}/predictions?model=7&model=0",
    f"{ANN}/predictions?misspelt=1",
    f"{ANN}/recordings",
    f"{ANN}/recordings?purpose=session",
    f"{ANN}/recordings?purpose=support&activity=squat",
    f"{ANN}/recordings?purpose=training&activity=squat",
    f"{ANN}/recordings?purpose=training&activity=squat&session=s",
    "/v1/cohorts/c/people/bob/predictions",
    "/v1/cohorts/c/people/nobody/predictions",
    "/v1/cohorts/c/people/-bad%20id/recordings?purpose=session",
]
#: These differ between two uploads of one signal.
PER_UPLOAD = ("id", "received_at", "support_revision")


@pytest.fixture
def credentials(service):
    cohort = LocalCohort(service.database)
    LocalCohort(service.database, "other")
    cohort.admit("ann", ["squat", "row"])
    cohort.admit("bob")
    cohort.run_jobs()
    made = {name: cohort.do(tokens.create_token, OPERATOR, TokenCreate(**scope)) for name, scope in CALLERS.items()}
    headers = {name: {"Authorization": f"Bearer {each.token}"} for name, each in made.items()}
    return headers | {"no one": {}, "a stranger": {"Authorization": "Bearer kt_wrong"}}


def post(app, target, **options):
    async def send():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
            return await http.post(target, **options)

    return asyncio.run(send())


class Unrouted:
    """Stands in for an app, and counts the requests that are passed on to it."""

    def __init__(self, app):
        self.app, self.routes, self.state, self.requests = app, app.routes, app.state, 0

    async def __call__(self, scope, receive, send):
        self.requests += 1
        await self.app(scope, receive, send)


def test_both_ways_answer_alike(service, credentials):
    app = create_routes(service)
    behind = Unrouted(app)
    ways, statuses, body = (app, Shortcut(behind, BUSIEST_ROUTES)), [], signal()
    for target, caller, key in product(TARGETS, credentials, [{}, {"Idempotency-Key": "x" * 201}]):
        replies = [post(way, target, headers=credentials[caller] | key, json=body) for way in ways]
        long, short = ((each.status_code, each.json() | dict.fromkeys(PER_UPLOAD)) for each in replies)
        assert short == long, (target, caller)
        statuses.append(short[0])
    assert set(statuses) == {200, 201, 401, 403, 404, 409, 422}
    assert 0 < behind.requests < 0.6 * len(statuses)


async def staff_only(_: Staff):
    pass


def staff_only_in_a_thread(_: Staff):
    pass


@pytest.mark.parametrize(
    ("person", "route_guard", "router_guard", "device_gets"),
    [
        (OwnPerson, None, None, 200),
        (StaffPerson, None, None, 403),
        (OwnPerson, staff_only, None, 403),
        (OwnPerson, None, staff_only, 403),
        (OwnPerson, staff_only_in_a_thread, None, 403),
    ],
)
def test_tightening_a_routes_declaration_tightens_the_shortcut(
    service, credentials, person, route_guard, router_guard, device_gets
):
    app, router = FastAPI(), APIRouter()
    app.state.service = service
    problems.install(app)

    @router.post("/cohorts/{cohort}/people/{person}/busy", dependencies=[Depends(route_guard)] if route_guard else [])
    async def busy(ref: person):
        return Response(ref.person_id)

    app.include_router(router, prefix="/v1", dependencies=[Depends(router_guard)] if router_guard else [])
    behind = Unrouted(app)
    shortcut = Shortcut(behind, ["busy"])
    assert post(shortcut, f"{ANN}/busy", headers=credentials["device"]).status_code == device_gets
    assert post(shortcut, f"{ANN}/busy", headers=credentials["clinician"]).text == "ann"
    assert behind.requests == (2 if route_guard is staff_only_in_a_thread else 0)
