from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.support.clinic import Clinic, signal
from tests.support.people import movement


def test_a_recording_reads_back_in_the_cohorts_units(client, clinic):
    person, samples = clinic.admit(), movement("squat", seconds=10)
    times = np.arange(500) / 50 + np.random.default_rng(0).uniform(0, 0.005, 500)
    started_at = "2026-03-01T10:00:00+02:00"
    stored = client.upload(clinic.id, person, samples * 9.80665, timestamps=times, units="m/s2", started_at=started_at)
    path = f"{clinic.path(person)}/recordings/{stored['id']}"
    read = client.request("GET", f"{path}/samples")
    np.testing.assert_allclose(read["samples"], samples, atol=1e-6)
    np.testing.assert_allclose(read["timestamps"], times - times[0], atol=1e-6)
    assert client.request("GET", path)["started_at"] == "2026-03-01T08:00:00Z"
    assert stored["windows"] == 3


def test_a_recording_without_a_date_is_not_given_one(client, clinic):
    stored = client.upload(clinic.id, clinic.admit(), **signal())
    assert stored["started_at"] is None
    assert stored["received_at"]


def test_retries_of_an_upload_store_it_once_even_at_the_same_moment(client, clinic):
    person = clinic.admit()

    def send(_):
        return client.upload(clinic.id, person, purpose="support", activity="squat", idempotency_key="k", **signal())

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(send, range(8)))
    assert all(reply == replies[0] for reply in replies)
    assert replies[0]["support_revision"] == len(list(client.recordings(clinic.id, person))) == 1


def test_an_idempotency_key_cannot_be_reused_for_another_request(clinic, http):
    path, key = f"{clinic.path(clinic.admit())}/recordings?purpose=session", {"Idempotency-Key": "k"}
    assert http.post(path, json=signal(), headers=key).status_code == 201
    for other_path, body in ((path, signal("row")), (f"{path}&activity=row", signal())):
        reply = http.post(other_path, json=body, headers=key)
        assert (reply.status_code, reply.json()["code"]) == (409, "idempotency_key_reused")


def test_lists_are_paged_and_filtered(client, clinic):
    person = clinic.admit()
    stored = [each["id"] for purpose in ("support", "session") for each in clinic.record(person, purpose)]
    assert [each["id"] for each in client.recordings(clinic.id, person, limit=2)] == stored
    assert [each["id"] for each in client.recordings(clinic.id, person, purpose="session", activity="row")] == stored[
        5:
    ]


def test_windows_are_paged_across_recordings(client, clinic):
    person = clinic.admit()
    stored = clinic.record(person, "support", ["squat", "row"])
    for limit in (1, 3, 8):
        windows = list(client.items(f"{clinic.path(person)}/windows", limit=limit, samples=True))
        assert [(w["recording"], w["start_s"]) for w in windows] == [(r["id"], 2 * n) for r in stored for n in range(8)]
    np.testing.assert_allclose(windows[9]["samples"], movement("row", 99)[100:350])


def test_windows_are_paged_across_one_window_recordings(client, clinic):
    person = clinic.admit()
    stored = [client.upload(clinic.id, person, **signal())["id"] for _ in range(5)]
    assert [w["recording"] for w in client.items(f"{clinic.path(person)}/windows", limit=2)] == stored


def test_an_activity_in_use_stays_in_its_cohort(client, http):
    clinic = Clinic.new(client)
    clinic.record(clinic.admit(), "training", ["squat"])
    assert http.patch(clinic.path(), json={"activities": ["row"]}).json()["code"] == "activity_in_use"
    assert client.set_activities(clinic.id, ["squat", "<b>hop</b>"])["activities"] == ["squat", "<b>hop</b>"]


def test_a_patch_changes_only_what_it_names(client, clinic):
    person = clinic.admit(time_zone="Europe/London", share_for_training=True)
    changed = client.update_person(clinic.id, person, enrolment_open=True)
    assert (changed["time_zone"], changed["share_for_training"], changed["enrolment_open"]) == (
        "Europe/London",
        True,
        True,
    )
