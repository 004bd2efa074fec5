"""Unsure sets, and what is learnt from a clinician's word on a set."""

import csv
import io
import json
import zipfile

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.clinic import Clinic
from tests.support.servers import eventually
from tests.support.sessions import workout

DAY = "2025-03-03"
#: Where `workout` puts a first set of ten repetitions.
FIRST_SET = {"start_s": 6, "end_s": 26}


def sets_in(http, session, part="bouts"):
    return [(each["activity"], each["repetitions"]) for each in http.get(f"{session}/analysis").json()[part]]


def correct(http, session, **correction):
    """The path of a new correction."""
    reply = http.post(f"{session}/corrections", json=correction).raise_for_status()
    return f"{session}/corrections/{reply.json()['id']}"


def times_of(bout):
    return {"start_s": bout["start_s"], "end_s": bout["end_s"]}


def squats_with_the_sensor_turned(degrees, seed):
    return Rotation.from_euler("x", degrees, degrees=True).apply(workout(("squat", 10), seed=seed))


def test_an_unsure_set_earns_nothing_until_it_is_confirmed(gym, http):
    person = gym.athlete()
    gym.client.prescribe(gym.id, person, "squat", sets=1, repetitions=10, starts_on=DAY)
    session = gym.work_out_doubtfully(person, workout(("squat", 10), ("row", 8)), started_at=f"{DAY}T10:00:00Z")

    def the_day():
        [day] = gym.client.adherence(gym.id, person, start=DAY, end=DAY)["days"]
        [squats] = day["exercises"]
        return day["status"], [each["activity"] for each in day["unsure"]], squats["sets"], squats["unsure_sets"]

    assert (sets_in(http, session), sets_in(http, session, "unsure")) == ([], [("squat", 10), ("row", 8)])
    assert the_day() == ("unrecognised", ["squat", "row"], [], 1)
    sheet = http.get(f"{gym.path(person)}/adherence.csv", params={"start": DAY, "end": DAY, "unsure": True})
    rows = csv.DictReader(io.StringIO(sheet.content.decode("utf-8-sig")))
    assert [(row["exercise"], row["sets"], row["unsure_sets"]) for row in rows] == [
        ("squat", "0", "1"),
        ("row", "0", "1"),
    ]
    archive = zipfile.ZipFile(io.BytesIO(http.get(f"{gym.path(person)}/export").content))
    squats, rowing = json.loads(archive.read(f"recordings/{session.rpartition('/')[2]}.json"))["analysis"]["unsure"]
    assert 0 < squats["confidence"] < 0.5

    confirmation = correct(http, session, activity="squat", **times_of(squats))
    assert the_day() == ("done", ["row"], [10], 0)
    correct(http, session, activity=None, **times_of(rowing))
    gym.client.wait_for_job(http.post(f"{session}/analysis").json()["id"])
    assert the_day() == ("done", [], [10], 0)
    http.delete(confirmation)
    assert the_day() == ("unrecognised", ["squat"], [], 1)


@pytest.mark.on("embedded")
def test_a_correction_gives_a_count_to_a_repeated_exercise_and_none_to_a_hold(gym, http):
    person = gym.athlete(activities=["squat", "row"])
    gym.client.set_kinds(gym.id, person, {"row": "held"})
    session = gym.work_out(person, workout(("lunge", 10)))
    correct(http, session, activity="squat", repetitions=None, **FIRST_SET)
    assert sets_in(http, session) == [("squat", 10)]
    correct(http, session, activity="row", **FIRST_SET)
    assert sets_in(http, session) == [("row", None)]
    at_rest = http.post(f"{session}/corrections", json={"start_s": 0, "end_s": 5, "activity": "squat"})
    assert (at_rest.status_code, at_rest.json()["code"]) == (422, "count_needed")


def test_a_corrected_set_teaches_later_sessions_until_it_is_overlaid_or_undone(gym, http):
    person = gym.athlete(activities=["squat", "row"])
    first, later = (gym.work_out(person, squats_with_the_sensor_turned(140, seed)) for seed in range(2))

    def credited_later():
        gym.client.wait_for_job(http.post(f"{later}/analysis").json()["id"])
        return sets_in(http, later)

    assert sets_in(http, later) == []
    correction = correct(http, first, activity="squat", **FIRST_SET)
    assert credited_later() == [("squat", 10)]
    overlay = correct(http, first, activity="bridge", **FIRST_SET)
    assert credited_later() == []
    http.delete(overlay)
    assert credited_later() == [("squat", 10)]
    http.delete(correction)
    assert credited_later() == []


@pytest.mark.on("embedded")
def test_what_was_no_exercise_is_not_credited_again_until_its_session_is_deleted(gym, http):
    person = gym.athlete(activities=["squat", "row"])
    first = gym.work_out(person, squats_with_the_sensor_turned(30, seed=0))
    assert sets_in(http, first) == [("squat", 10)]
    correct(http, first, activity=None, **FIRST_SET)
    both = np.concatenate([squats_with_the_sensor_turned(30, seed=1), workout(("squat", 7))])
    assert sets_in(http, gym.work_out(person, both)) == [("squat", 7)]
    http.delete(first)
    assert sets_in(http, gym.work_out(person, both)) == [("squat", 10), ("squat", 7)]


@pytest.mark.parametrize(
    "how",
    [
        pytest.param("undone", marks=pytest.mark.on("production")),
        pytest.param("deleted", marks=pytest.mark.on("embedded")),
    ],
)
def test_a_shared_correction_reaches_training_and_leaves_it_when_taken_back(client, http, how):
    clinic = Clinic.new(client, population=2)
    sessions = [
        clinic.work_out(clinic.athlete(share_for_training=shares), workout(("row", 10))) for shares in (False, True)
    ]
    corrections = [correct(http, session, activity="bridge", **FIRST_SET) for session in sessions]
    clinic.train(method="dtw", options={})

    def versions():
        return [("bridge" in each["activities"], each["withdrawn"]) for each in client.models(clinic.id)][1:]

    private, shared = corrections if how == "undone" else sessions
    http.delete(private).raise_for_status()
    assert versions() == [(True, False)]
    http.delete(shared).raise_for_status()
    eventually(lambda: client.cohort(clinic.id)["live_version"] == 2)
    assert versions() == [(True, True), (False, False)]
