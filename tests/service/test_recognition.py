import numpy as np
import pytest

from kinetune import KinetuneError
from tests.support.clinic import EXERCISES, Clinic, signal
from tests.support.people import ACTIVITIES, movement
from tests.support.servers import eventually


@pytest.mark.parametrize("activity", EXERCISES)
def test_an_enrolled_person_is_recognised(clinic, patient, activity):
    reply = clinic.predict(patient, activity)
    assert (reply["model_version"], reply["support_revision"]) == (1, 3)
    assert [(w["start_s"], w["end_s"], w["activity"]) for w in reply["windows"]] == [
        (0, 5, activity),
        (2, 7, activity),
        (4, 9, activity),
    ]
    assert sum(reply["windows"][0]["probabilities"].values()) == pytest.approx(1, abs=1e-4)


def test_rate_units_and_jitter_do_not_change_the_answer(client, clinic, patient):
    samples = movement("row", 99, seconds=9, rate_hz=200, take=2) * 9.80665
    times = 1.7e9 + np.arange(len(samples)) / 200 + np.random.default_rng(0).uniform(0, 0.002, len(samples))
    for units in ({"units": "m/s2"}, {}):
        reply = client.predict(clinic.id, patient, samples, timestamps=times, **units)
        assert {window["activity"] for window in reply["windows"]} == {"row"}


def test_a_prediction_stores_nothing(client, clinic, patient):
    before = list(client.recordings(clinic.id, patient))
    clinic.predict(patient)
    assert list(client.recordings(clinic.id, patient)) == before


def test_a_session_is_analysed_as_it_would_be_predicted(client, clinic, patient):
    samples = np.concatenate([movement(activity, 99, 12, take=3) for activity in ("lunge", "row")])
    session = client.upload(clinic.id, patient, samples, rate_hz=50)
    analysis = client.wait_for_analysis(clinic.id, patient, session["id"])
    predicted = client.predict(clinic.id, patient, samples, rate_hz=50)["windows"]
    assert analysis["model_version"] == 1
    assert [w["activity"] for w in analysis["windows"]] == [w["activity"] for w in predicted]
    assert (predicted[0]["activity"], predicted[-1]["activity"]) == ("lunge", "row")


def test_a_session_sent_before_enrolment_is_analysed_after_it(client, clinic):
    person = clinic.admit(activities=["squat"])
    session = client.upload(clinic.id, person, **signal("squat", 9))
    path = f"{clinic.path(person)}/recordings/{session['id']}/analysis"
    eventually(lambda: "once the person is enrolled" in client.request("GET", path)["detail"])
    clinic.record(person, "support", ["squat"])
    assert len(client.wait_for_analysis(clinic.id, person, session["id"])["windows"]) == 3


def test_a_session_sent_in_the_middle_of_an_enrolment_is_analysed_with_all_of_it(client, clinic):
    person = clinic.enrolled(["squat", "lunge"])
    session = client.upload(clinic.id, person, **signal("row", 9, take=1))["id"]
    assert client.wait_for_analysis(clinic.id, person, session)["support_revision"] == 2
    clinic.record(person, "support", ["row"])
    client.wait_for_enrolment(clinic.id, person)
    assert {w["activity"] for w in client.wait_for_analysis(clinic.id, person, session)["windows"]} == {"row"}


def test_enrolment_names_what_is_missing(client, clinic):
    person = clinic.admit(activities=["squat", "row"])
    clinic.record(person, "support", ["squat"])
    enrolment = client.wait_for_enrolment(clinic.id, person)
    assert (enrolment["state"], enrolment["missing"], enrolment["revision"]) == ("incomplete", ["row"], 1)
    assert enrolment["activities"][0]["windows"] == 8


def test_relabelling_support_changes_the_model(client, clinic):
    person = clinic.admit()
    first, _ = clinic.record(person, "support", ["squat", "lunge"])
    client.request("PATCH", f"{clinic.path(person)}/recordings/{first['id']}", {"activity": "row"})
    assert clinic.labels(person, "squat", support_revision=3) == {"row"}


def test_a_retired_activity_is_never_given(client, clinic):
    person = clinic.enrolled()
    revision = client.update_person(clinic.id, person, activities=["lunge", "row"])["support_revision"]
    window = clinic.predict(person, "squat", support_revision=revision)["windows"][0]
    assert set(window["probabilities"]) == {"lunge", "row"}


def test_deleting_all_support_ends_the_enrolment(client, clinic):
    person = clinic.enrolled(["squat"])
    clinic.predict(person)
    [only] = client.recordings(clinic.id, person)
    client.request("DELETE", f"{clinic.path(person)}/recordings/{only['id']}")
    with pytest.raises(KinetuneError, match="not enrolled"):
        clinic.predict(person)


def test_an_activity_that_a_fixed_head_lacks_fails_the_enrolment_by_name(client, clinic):
    person = clinic.admit()
    clinic.record(person, "support", ["bridge"])
    with pytest.raises(KinetuneError, match="not trained on 'bridge'"):
        client.wait_for_enrolment(clinic.id, person)
    with pytest.raises(KinetuneError, match="not trained on 'bridge'"):
        clinic.predict(person)


def test_erasing_a_person_leaves_nothing_for_the_next_with_their_id(client, clinic, http):
    person = clinic.enrolled()
    device = client.create_token("device", cohort=clinic.id, person=person)["token"]
    as_device = {"Authorization": f"Bearer {device}"}
    assert http.post(f"{clinic.path(person)}/predictions", json=signal(), headers=as_device).status_code == 200
    client.erase_person(clinic.id, person)
    client.create_person(clinic.id, person)
    assert list(client.recordings(clinic.id, person)) == []
    assert http.post(f"{clinic.path(person)}/predictions", json=signal()).json()["code"] == "not_enrolled"
    assert http.get(clinic.path(person), headers=as_device).status_code == 401


def test_the_first_patient_is_served_by_version_0_and_then_by_the_first_trained_one(client):
    clinic = Clinic.new(client)
    person = clinic.enrolled()
    assert (clinic.predict(person)["model_version"], clinic.labels(person, "row")) == (0, {"row"})
    clinic.record(clinic.admit(), "training")
    assert clinic.train(method=None, options={})["method"] == "ridge"
    assert client.wait_for_enrolment(clinic.id, person)["model_version"] == 1
    assert clinic.labels(person, "lunge") == {"lunge"}

    assert clinic.labels(person, "step") == {None}
    assert client.predict(clinic.id, person, [[0, 0, 1]] * 250, rate_hz=50)["windows"][0]["activity"] is None
    client.set_activities(clinic.id, ACTIVITIES)
    [added] = clinic.record(person, "support", ["step"])
    assert clinic.labels(person, "step", support_revision=added["support_revision"]) == {"step"}


def test_the_enrolment_check_names_what_is_short_idle_mislabelled_or_alike(client):
    clinic = Clinic.new(client)
    person = clinic.enrolled(["squat", "lunge"])
    assert [client.wait_for_enrolment(clinic.id, person)[name] for name in ("doubtful", "hard_to_tell_apart")] == [
        [],
        [],
    ]

    def add(activity, samples):
        return client.upload(clinic.id, person, samples, purpose="support", activity=activity, rate_hz=50)["id"]

    add("squat", movement("squat", 99, 30, take=1))
    idle, swapped = add("squat", np.tile([0, 0, 1], (300, 1))), add("squat", movement("lunge", 99, 9, take=2))
    row, bridge = add("row", movement("row", 99, 7)), add("bridge", movement("row", 99, 13, take=1))
    enrolment = client.wait_for_enrolment(clinic.id, person)
    assert {each["activity"]: each["seconds_needed"] for each in enrolment["activities"] if each["seconds_needed"]} == {
        "row": 9
    }
    assert enrolment["doubtful"] == [
        {"recording": idle, "looks": "idle", "like": None},
        {"recording": swapped, "looks": "mislabelled", "like": "lunge"},
        {"recording": row, "looks": "mislabelled", "like": "bridge"},
        {"recording": bridge, "looks": "mislabelled", "like": "row"},
    ]
    assert enrolment["hard_to_tell_apart"] == [["bridge", "row"]]
