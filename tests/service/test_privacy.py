"""Erasure, export, the audit log, and what metrics and logs give away."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from kinetune import KinetuneError
from kinetune_ml.reading import read_signal
from tests.support.clinic import Clinic, signal
from tests.support.deployments import ROOT
from tests.support.people import movement
from tests.support.servers import eventually


def is_held(deployment, samples):
    """Whether any table, or any of SQLite's files, holds a few of these rows."""
    marks = [rows.astype("<f4").tobytes() for rows in (samples[3:5], samples[-9:-7])]
    return any(mark in blob for blob in deployment.stored_bytes() for mark in marks)


def test_erasure_in_the_middle_of_a_training_leaves_no_trace_of_the_signal(client, deployment):
    clinic, own = Clinic.new(client, population=2), movement("row", 77, take=77)
    person = clinic.admit(share_for_training=True)
    for purpose in ("support", "training", "session"):
        client.upload(clinic.id, person, own, purpose=purpose, activity="row", rate_hz=50)
    client.wait_for_enrolment(clinic.id, person)
    job = client.start_training(clinic.id, method="ridge")["id"]
    eventually(lambda: client.request("GET", f"/v1/jobs/{job}")["progress"] > 0)
    assert is_held(deployment, own)

    client.erase_person(clinic.id, person)
    assert not is_held(deployment, own)
    assert client.wait_for_job(job)["attempt"] == 2
    assert [each["people"] for each in client.models(clinic.id)] == [0, 2]
    assert not is_held(deployment, own)
    assert client.create_person(clinic.id, person)["support_revision"] == 0
    assert list(client.recordings(clinic.id, person)) == []


@pytest.mark.parametrize(
    "how",
    [
        "erased",
        pytest.param("unshared", marks=pytest.mark.on("production")),
        pytest.param("deleted", marks=pytest.mark.on("production")),
    ],
)
def test_a_version_goes_and_is_trained_again_when_its_templates_may_not_be_used(client, http, how):
    clinic = Clinic.new(client, population=2)
    patient, volunteer = clinic.enrolled(), clinic.enrolled(share_for_training=True)
    clinic.train()
    clinic.train(method="dtw", options={}, promote="always")
    eventually(lambda: clinic.predict(patient)["model_version"] == 2)

    client.update_person(clinic.id, patient, share_for_training=False)
    client.update_person(clinic.id, volunteer, time_zone="Europe/Paris")
    assert client.cohort(clinic.id)["live_version"] == 2
    path, recording = clinic.path(volunteer), next(client.recordings(clinic.id, volunteer))["id"]
    removal = {
        "erased": ("DELETE", path),
        "unshared": ("PATCH", path, {"share_for_training": False}),
        "deleted": ("DELETE", f"{path}/recordings/{recording}"),
    }
    client.request(*removal[how])
    assert clinic.predict(patient)["model_version"] in (1, 3)
    for reply in (
        http.get(f"{clinic.path()}/models/2/templates"),
        http.put(f"{clinic.path()}/aliases/live", json={"version": 2}),
    ):
        assert reply.json()["code"] == "version_withdrawn"
    eventually(lambda: clinic.predict(patient)["model_version"] == 3)
    marks = [
        (each["method"], each["people"], each["erased_people"], each["withdrawn"]) for each in client.models(clinic.id)
    ]
    erased, left = int(how == "erased"), 3 if how == "deleted" else 2
    assert marks[1:] == [("maml", 3, erased, False), ("dtw", 3, erased, True), ("dtw", left, 0, False)]


@pytest.mark.on("embedded")
def test_a_version_goes_with_a_session_that_it_used_even_once_the_label_is_cleared(client, http):
    clinic = Clinic.new(client, population=2)
    volunteer = clinic.admit(share_for_training=True)
    [session] = clinic.record(volunteer, "session", ["bridge"])
    clinic.train(method="dtw", options={})
    path = f"{clinic.path(volunteer)}/recordings/{session['id']}"
    client.request("PATCH", path, {"activity": None})
    archive = zipfile.ZipFile(io.BytesIO(http.get(f"{clinic.path(volunteer)}/export").content))
    client.request("DELETE", path)
    assert http.get(f"{clinic.path()}/models/1/templates").json().get("code") == "version_withdrawn"
    assert json.loads(archive.read(f"recordings/{session['id']}.json"))["trained_versions"] == [1]


@pytest.mark.on("embedded")
def test_a_withdrawn_version_is_not_replaced_by_one_trained_on_no_one(client):
    clinic = Clinic.new(client)
    volunteer = clinic.enrolled(share_for_training=True)
    clinic.train(method="dtw", options={})
    client.erase_person(clinic.id, volunteer)
    with pytest.raises(KinetuneError, match="no one is left"):
        client.wait_for_job(list(client.items(f"{clinic.path()}/trainings"))[-1]["id"])
    assert client.cohort(clinic.id)["live_version"] == 0


def test_an_export_holds_the_signals_and_the_results(client, clinic, http):
    person, samples = clinic.enrolled(["squat", "row"]), movement("row", 99, take=5)
    session = clinic.work_out(person, samples).rpartition("/")[2]
    client.prescribe(clinic.id, person, "row", sets=2, repetitions=9)
    archive = zipfile.ZipFile(io.BytesIO(http.get(f"{clinic.path(person)}/export").content))
    assert len(archive.namelist()) == 7
    np.testing.assert_array_equal(read_signal(archive.read(f"recordings/{session}.csv")).signal.samples, samples)
    assert json.loads(archive.read(f"recordings/{session}.json"))["analysis"]["bouts"][0]["activity"] == "row"
    assert json.loads(archive.read("person.json"))["prescriptions"][0]["repetitions"] == 9


def test_the_audit_log_says_who_read_or_changed_whose_data(client, gym, http):
    token = client.create_token("clinician", cohorts=[gym.id], owner="the night shift")["token"]
    theirs, path = {"Authorization": f"Bearer {token}"}, gym.path("audited")

    def entries():
        return [(each["owner"], each["action"]) for each in client.items("/v1/audit", cohort=gym.id, person="audited")]

    http.post(f"{gym.path()}/people", json={"id": "audited"}, headers=theirs)
    assert entries() == [("the night shift", "create_person")]
    for _ in range(3):
        http.get(f"{path}/recordings", headers=theirs)
    assert http.patch(path, json={"time_zone": "Mars"}, headers=theirs).is_client_error
    eventually(lambda: len(entries()) > 1)
    http.delete(path, headers=theirs)
    assert [action for _, action in entries()] == ["erase_person", "list_recordings", "create_person"]


def test_metrics_name_no_one_and_have_all_that_the_alerts_use(clinic, patient, http):
    clinic.predict(patient)
    text = http.get("/metrics").text
    assert 'route="predict",status="200"' in text
    assert patient not in text
    assert clinic.id not in text
    served = {sample.name for family in text_string_to_metric_families(text) for sample in family.samples}
    rules = yaml.safe_load((ROOT / "infra" / "alerts.yml").read_text())["groups"][0]["rules"]
    used = {name for rule in rules for name in re.findall(r"kinetune_\w+", rule["expr"])}
    assert len(used) > 3
    assert used <= served


def test_logs_are_json_with_request_and_job_ids_and_no_persons(clinic, patient, deployment, http):
    reply = http.post(f"{clinic.path(patient)}/recordings?purpose=session", json=signal())
    job = http.post(f"{clinic.path(patient)}/recordings/{reply.json()['id']}/analysis").json()["id"]
    eventually(lambda: job in deployment.log.read_text())
    lines = [json.loads(line) for line in deployment.log.read_text().splitlines() if line.startswith("{")]
    assert [line["route"] for line in lines if line.get("request_id") == reply.headers["X-Request-Id"]] == [
        "upload_recording"
    ]
    assert [line["message"] for line in lines if line.get("job_id") == job] == ["The analyse job succeeded."]
    assert patient not in deployment.log.read_text()
