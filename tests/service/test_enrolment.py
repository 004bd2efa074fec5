"""Kinds of exercise, and what the enrolment check says of each recording."""

import re

import numpy as np
import pytest

from tests.support.clinic import Clinic
from tests.support.exports import table
from tests.support.sessions import GYM, made_up_set, rest, shown, workout

STILL = rest(20, np.array([0.0, 1, 0]), np.random.default_rng(0))


def by_activity(enrolment, *fields):
    return {each["activity"]: tuple(each[name] for name in fields) for each in enrolment["activities"]}


def test_an_enrolment_says_what_was_understood_and_a_clinician_corrects_the_kind(gym, http):
    person = gym.athlete(activities=["squat", "row"])
    enrolment = gym.client.wait_for_enrolment(gym.id, person)
    assert by_activity(enrolment, "kind", "kind_set_by_clinician")["row"] == ("repeated", False)
    reading = enrolment["readings"][0]
    assert (reading["activity"], reading["repetitions"], reading["held_s"]) == ("squat", 8, None)
    assert reading["tempo_s"] == pytest.approx(2, abs=0.15)
    assert reading["description"] == f"8 repetitions, {reading['tempo_s']:.1f} s each"

    for _ in range(2):
        enrolment = gym.client.set_kinds(gym.id, person, {"row": "continuous"})
    assert enrolment["revision"] == 3
    kinds = by_activity(enrolment, "kind", "kind_set_by_clinician")
    assert kinds == {"row": ("continuous", True), "squat": ("repeated", False)}
    session = gym.work_out(person, workout(("row", 10), ("squat", 7)))
    found = http.get(f"{session}/analysis").json()["bouts"]
    assert [(each["activity"], each["repetitions"]) for each in found] == [("row", None), ("squat", 7)]

    enrolment = gym.client.set_kinds(gym.id, person, {"row": None})
    assert by_activity(enrolment, "kind", "kind_set_by_clinician")["row"] == ("repeated", False)
    for kinds, code in (({"skipping": "held"}, "unknown_activity"), ({"row": "fast"}, "invalid_request")):
        assert http.patch(f"{gym.path(person)}/enrolment", json={"kinds": kinds}).json()["code"] == code


@pytest.mark.on("embedded")
def test_an_exercise_with_only_a_still_recording_is_not_ready_or_credited_unless_it_is_a_hold(gym, http):
    person = gym.admit()
    enrolment = gym.client.enrol(gym.id, person, {"squat": shown("squat"), "bridge": STILL}, rate_hz=50)
    assert (enrolment["state"], enrolment["missing"], enrolment["unusable"]) == ("incomplete", [], ["bridge"])
    assert "bridge show no movement. Record it again" in enrolment["detail"]
    assert by_activity(enrolment, "seconds_needed") == {"bridge": (13,), "squat": (0,)}
    session = gym.work_out(person, np.concatenate([workout(("squat", 8)), STILL, workout(("squat", 6))]))
    assert [each["activity"] for each in http.get(f"{session}/analysis").json()["bouts"]] == ["squat", "squat"]
    # The library takes this for the hold that was enrolled.
    analysis = f"{gym.work_out(person, STILL)}/analysis"
    found = http.get(analysis).json()
    assert (found["bouts"], [each["activity"] for each in found["unsure"]]) == ([], ["bridge"])

    enrolment = gym.client.set_kinds(gym.id, person, {"bridge": "repeated"})
    assert enrolment["state"] == "incomplete"
    assert "No repetitions were found for bridge" in enrolment["detail"]
    enrolment = gym.client.set_kinds(gym.id, person, {"bridge": "held"})
    assert (enrolment["state"], by_activity(enrolment, "seconds_needed")["bridge"]) == ("ready", (0,))
    gym.client.wait_for_job(http.post(analysis).json()["id"])
    assert [(each["activity"], each["repetitions"]) for each in http.get(analysis).json()["bouts"]] == [
        ("bridge", None)
    ]


@pytest.mark.on("embedded")
def test_the_enrol_command_names_the_file_that_looks_like_another_exercise_and_a_near_twin(
    client, deployment, tmp_path
):
    clinic, rng = Clinic.new(client), np.random.default_rng(1)
    for _ in range(3):
        volunteer = clinic.admit()
        # This population's bridges are just like its squats.
        for activity, exercise in (GYM | {"bridge": GYM["squat"]}).items():
            samples = made_up_set(exercise, 12, 2, rng)
            client.upload(clinic.id, volunteer, samples, purpose="training", activity=activity, rate_hz=50)
    clinic.train(method="ridge", options={})
    for name, samples in (("first.csv", shown("squat")), ("second.csv", shown("lunge"))):
        (tmp_path / name).write_text(table({"t": np.arange(len(samples)) / 50}, "xyz", samples))
    who = ("--cohort", clinic.id, "--person", "mixed-up", "--url", deployment.url, "--token", deployment.token)
    printed = deployment.kinetune("enrol", f"squat={tmp_path}/first.csv", f"row={tmp_path}/second.csv", *who).stdout
    assert re.search(r"first\.csv \(squat\): 8 repetitions, \d\.\d s each", printed)
    warnings = [line for line in printed.splitlines() if line.startswith("Warning")]
    assert warnings == [f"Warning: {tmp_path}/second.csv looks like lunge, not row."]
    assert "squat is very like bridge, which is not enrolled" in printed
