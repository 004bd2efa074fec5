"""Every route, against the table of roles in docs/app-developers.md."""

import re
from itertools import count

import httpx
import pytest

from tests.support.clinic import SENSOR, Clinic, signal

C, P = "/v1/cohorts/{cohort}", "/v1/cohorts/{cohort}/people/{person}"
R = P + "/recordings/{recording}"

OPS = {"ops"}
STAFF = OPS | {"clinician"}
OWN = STAFF | {"device"}
ANY_STAFF = STAFF | {"other cohort's clinician"}
MEMBERS = OWN | {"other person's device"}
CALLERS = [*sorted(ANY_STAFF | MEMBERS), "other cohort's device", "metrics", "no token", "revoked token"]
PUBLIC = set(CALLERS)

serial = count()
ROUTES = [
    ("GET", "/health/live", None, PUBLIC),
    ("GET", "/health/ready", None, PUBLIC),
    ("POST", "/v1/cohorts", lambda _: {"id": f"new{next(serial)}", "activities": ["a"], "sensor": SENSOR}, OPS),
    ("GET", "/v1/cohorts", None, ANY_STAFF),
    ("GET", C, None, MEMBERS),
    ("PATCH", C, lambda _: {"activities": ["squat", "lunge", "row"]}, STAFF),
    ("POST", C + "/people", lambda _: {"id": f"new{next(serial)}"}, STAFF),
    ("GET", C + "/people", None, STAFF),
    ("GET", P, None, OWN),
    ("PATCH", P, lambda _: {"share_for_training": False}, STAFF),
    ("GET", P + "/enrolment", None, OWN),
    ("PATCH", P + "/enrolment", lambda _: {"kinds": {"squat": None}}, STAFF),
    ("POST", P + "/predictions", lambda _: signal(), OWN),
    ("POST", P + "/recordings?purpose=session", lambda _: signal(), OWN),
    ("POST", P + "/recordings?purpose=support&activity=squat", lambda _: signal(), STAFF),
    ("POST", P + "/recordings?purpose=training&activity=squat", lambda _: signal(), STAFF),
    ("GET", P + "/recordings", None, OWN),
    ("GET", P + "/windows", None, STAFF),
    ("GET", R, None, OWN),
    ("PATCH", R, lambda _: {"activity": "row"}, STAFF),
    ("GET", R + "/samples", None, STAFF),
    ("GET", R + "/outline", None, STAFF),
    ("POST", R + "/corrections", lambda _: {"start_s": 0, "end_s": 5, "activity": "row"}, STAFF),
    ("GET", R + "/corrections", None, STAFF),
    ("DELETE", R + "/corrections/{correction}", None, STAFF),
    ("POST", R + "/support", lambda _: {"start_s": 0, "end_s": 5, "activity": "squat"}, STAFF),
    ("POST", P + "/prescriptions", lambda _: {"activity": "row", "sets": 1, "seconds": 30}, STAFF),
    ("GET", P + "/prescriptions", None, OWN),
    ("DELETE", P + "/prescriptions/{prescription}", None, STAFF),
    ("GET", P + "/adherence", None, OWN),
    ("GET", P + "/adherence.csv", None, OWN),
    ("GET", P + "/export", None, STAFF),
    ("POST", P + "/pairings", None, STAFF),
    ("GET", C + "/standings", None, STAFF),
    ("GET", C + "/events", None, STAFF),
    ("POST", C + "/webhooks", lambda ids: ids["new webhook"], OPS),
    ("GET", C + "/webhooks", None, OPS),
    ("DELETE", C + "/webhooks/{webhook}", None, OPS),
    ("GET", "/v1/audit", None, OPS),
    ("GET", "/metrics", None, OPS | {"metrics"}),
    ("GET", "/v1/sign-in", None, ANY_STAFF),
    ("DELETE", "/v1/sign-in", None, ANY_STAFF),
    ("PATCH", C, lambda _: {"keep_signal_days": None}, OPS),
    ("POST", "/v1/jobs/{job:training}/cancellation", None, OPS),
    ("GET", R + "/analysis", None, OWN),
    ("POST", R + "/analysis", None, STAFF),
    (
        "POST",
        C + "/trainings",
        lambda _: {"method": "maml", "promote": "never", "options": {"epochs": 1, "hidden": 4}},
        OPS,
    ),
    ("GET", C + "/trainings", None, OPS),
    ("GET", C + "/models", None, OPS),
    ("GET", C + "/models/{version}", None, OPS),
    ("GET", C + "/models/{version}/templates", None, STAFF),
    ("GET", P + "/templates", None, OWN),
    ("PUT", C + "/aliases/live", lambda _: {"version": 1}, OPS),
    ("GET", "/v1/jobs/{job}", None, OWN),
    ("GET", "/v1/jobs/{job:training}", None, OPS),
    ("POST", "/v1/tokens", lambda _: {"role": "ops"}, OPS),
    ("POST", "/v1/tokens", lambda ids: {"role": "clinician", "cohorts": [ids["cohort"]]}, OPS),
    ("POST", "/v1/tokens", lambda ids: {"role": "device", "cohort": ids["cohort"], "person": ids["person"]}, STAFF),
    ("GET", "/v1/tokens", None, ANY_STAFF),
    ("DELETE", "/v1/tokens/{token}", None, STAFF),
    ("DELETE", R, None, STAFF),
    ("POST", "/v1/tokens/renewals", None, PUBLIC - {"no token", "revoked token"}),
    ("DELETE", P, None, STAFF),
]
#: These carry their secret in the body, and have tests of their own.
WITHOUT_A_TOKEN = {("POST", "/v1/sign-in"), ("POST", "/v1/pairings")}
#: Allowed callers are refused these for another reason: the training is over, and there may be no public address.
MAY_CONFLICT = ("cancellation", "pairings")


@pytest.fixture(scope="module")
def cohorts(client):
    own = Clinic.new(client, population=1)
    own.train(method="dtw", options={})
    return own, Clinic.new(client)


def test_the_table_covers_every_route(http):
    paths = http.get("/openapi.json").json()["paths"]
    served = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert served - WITHOUT_A_TOKEN == {(method, re.sub(r"\?.*|:training", "", path)) for method, path, _, _ in ROUTES}


@pytest.mark.on("production")
@pytest.mark.parametrize("caller", CALLERS)
def test_each_caller_may_do_what_its_role_allows_and_no_more(client, deployment, cohorts, receiver, caller):
    own, other = cohorts
    person = own.enrolled()
    client.create_person(other.id, person)
    scope = {
        "clinician": {"role": "clinician", "cohorts": [own.id]},
        "other cohort's clinician": {"role": "clinician", "cohorts": [other.id]},
        "device": {"role": "device", "cohort": own.id, "person": person},
        "other person's device": {"role": "device", "cohort": own.id, "person": own.admit()},
        "other cohort's device": {"role": "device", "cohort": other.id, "person": person},
        "metrics": {"role": "metrics"},
    }.get(caller, {"role": "ops"})
    token = client.create_token(**scope)
    headers = {} if caller == "no token" else {"Authorization": f"Bearer {token['token']}"}
    session = client.upload(own.id, person, **signal())["id"]
    webhook = {"url": receiver.url, "types": ["model.promoted"]}
    ids = {
        "new webhook": webhook,
        "webhook": client.request("POST", f"{own.path()}/webhooks", webhook)["id"],
        "cohort": own.id,
        "person": person,
        "recording": session,
        "version": "1",
        "prescription": client.prescribe(own.id, person, "squat", sets=1, seconds=9)["id"],
        "correction": client.request(
            "POST", f"{own.path(person)}/recordings/{session}/corrections", {"start_s": 0, "end_s": 1, "activity": None}
        )["id"],
        "job": client.request("POST", f"{own.path(person)}/recordings/{session}/analysis")["id"],
        "job:training": next(client.items(f"{own.path()}/trainings"))["id"],
        "token": client.create_token("device", cohort=own.id, person=person)["id"],
    }
    with httpx.Client(base_url=deployment.url, timeout=60, headers=headers) as http:
        if caller == "revoked token":
            assert http.get("/v1/cohorts").is_success
            client.request("DELETE", f"/v1/tokens/{token['id']}")
        for method, path, body, allowed in ROUTES:
            url = re.sub(r"\{(.*?)\}", lambda name: ids[name[1]], path)
            status = http.request(method, url, json=body and body(ids)).status_code
            if caller in allowed:
                assert status < 300 or (status == 409 and path.endswith(MAY_CONFLICT)), (method, path)
            elif caller.endswith("token"):
                assert status == 401, (method, path)
            else:
                is_hidden = (caller, path) == ("other cohort's clinician", "/v1/tokens/{token}")
                assert status == (404 if is_hidden else 403), (method, path)
    for each in list(client.items(f"{own.path()}/webhooks")):
        client.request("DELETE", f"{own.path()}/webhooks/{each['id']}")


def as_holder(client, **scope):
    return {"Authorization": f"Bearer {client.create_token(**scope)['token']}"}


def test_a_device_posts_support_only_while_enrolment_is_open(client, clinic, http):
    person = clinic.admit()
    device = as_holder(client, role="device", cohort=clinic.id, person=person)
    path = f"{clinic.path(person)}/recordings?purpose=support&activity=squat"
    for is_open, status in ((False, 403), (True, 201), (False, 403)):
        client.update_person(clinic.id, person, enrolment_open=is_open)
        assert http.post(path, json=signal(), headers=device).status_code == status


def test_a_device_never_sees_training_data(client, http):
    clinic = Clinic.new(client)
    person = clinic.admit()
    [stored] = clinic.record(person, "training", ["squat"])
    device = as_holder(client, role="device", cohort=clinic.id, person=person)
    assert http.get(f"{clinic.path(person)}/recordings", headers=device).json()["items"] == []
    assert http.get(f"{clinic.path(person)}/recordings/{stored['id']}", headers=device).status_code == 404


def test_a_recording_is_not_reached_through_another_person(client, clinic, patient, http):
    stored = next(client.recordings(clinic.id, patient))
    assert http.get(f"{clinic.path(clinic.admit())}/recordings/{stored['id']}").status_code == 404


def test_a_clinicians_lists_hold_only_their_own(client, clinic, patient, http):
    own = Clinic.new(client)
    device = client.create_token("device", cohort=own.id, person=own.admit())
    client.create_token("device", cohort=clinic.id, person=patient)
    clinician = as_holder(client, role="clinician", cohorts=[own.id])
    assert [each["id"] for each in http.get("/v1/cohorts", headers=clinician).json()["items"]] == [own.id]
    listed = http.get("/v1/tokens", headers=clinician)
    assert [each["id"] for each in listed.json()["items"]] == [device["id"]]
    assert device["token"] not in listed.text


def test_the_docs_page_loads_only_from_this_service(http):
    links = re.findall(r'(?:src|href)="(.*?)"', http.get("/docs").text)
    assert links
    assert all(link.startswith("/") and http.get(link).is_success for link in links)
