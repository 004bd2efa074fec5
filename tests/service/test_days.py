"""What a day and the patient list say when sessions repeat, fail, are accidental, or come before the enrolment."""

from datetime import UTC, datetime, time, timedelta

import numpy as np
import pytest

from tests.support.clinic import Clinic
from tests.support.servers import eventually
from tests.support.sessions import rest, shown, workout

pytestmark = pytest.mark.on("production")

NOW = datetime.now(UTC)
YESTERDAY = datetime.combine(NOW.date() - timedelta(days=1), time(9), UTC)
LONG_AGO = NOW.date() - timedelta(days=20)
STILL = rest(30, np.array([1.0, 0, 0]), np.random.default_rng(0))


@pytest.fixture(scope="module")
def ward(client):
    return Clinic.new(client)


def prescribed(ward, sets=1, repetitions=20, **fields):
    person = ward.athlete(**fields)
    ward.client.prescribe(ward.id, person, "squat", sets=sets, repetitions=repetitions, starts_on=LONG_AGO)
    return person


def yesterday(ward, person):
    return ward.client.adherence(ward.id, person, start=YESTERDAY.date(), end=YESTERDAY.date())["days"][0]


def standing(ward, person):
    return next(ward.client.items(f"{ward.path()}/standings", search=person))


def sets_in(ward, session_path):
    analysis = eventually(
        lambda: (own := ward.client.request("GET", f"{session_path}/analysis"))["state"] == "ready" and own, 15
    )
    return [(bout["activity"], bout["repetitions"]) for bout in analysis["bouts"]]


@pytest.mark.parametrize(("later_s", "seed"), [(0, 0), (3, 1)], ids=["uploaded twice", "a phone and a watch"])
def test_time_that_two_sessions_cover_counts_once_and_the_day_says_so(ward, later_s, seed):
    person = prescribed(ward, sets=2)
    first = ward.work_out(person, workout(("squat", 20)), started_at=YESTERDAY)
    second = ward.work_out(person, workout(("squat", 20), seed=seed), started_at=YESTERDAY + timedelta(seconds=later_s))
    day = yesterday(ward, person)
    assert (day["status"], day["exercises"][0]["sets"], standing(ward, person)["share_done"]) == ("partial", [20], 0)
    [overlap] = day["overlaps"]
    assert {overlap["counted_in"], overlap["left_out_of"]} == {first[-32:], second[-32:]}
    assert overlap["seconds"] == pytest.approx(40 - later_s, abs=2)


def test_sessions_that_were_given_only_a_day_overlap_only_their_own_copies(ward):
    person = prescribed(ward, sets=2)
    for seed in (0, 1, 1):
        ward.work_out(person, workout(("squat", 20), seed=seed), started_at=YESTERDAY.date().isoformat())
    assert yesterday(ward, person)["exercises"][0]["sets"] == [20, 20]


def test_a_session_from_before_a_list_of_exercises_was_corrected_is_analysed(client, ward):
    person = ward.admit(activities=["lunge"])
    client.update_person(ward.id, person, activities=["squat"])
    client.enrol(ward.id, person, {"squat": shown("squat")}, rate_hz=50)
    session = client.upload(ward.id, person, workout(("squat", 9)), rate_hz=50, started_at=YESTERDAY)["id"]
    assert sets_in(ward, f"{ward.path(person)}/recordings/{session}") == [("squat", 9)]


def test_an_exercise_is_recognised_in_a_session_from_just_before_it_was_ticked(client, ward):
    person = ward.athlete(activities=["squat"])
    session = ward.work_out(person, workout(("squat", 9), ("row", 7)), started_at=NOW - timedelta(minutes=34))
    client.update_person(ward.id, person, activities=["squat", "row"])
    client.enrol(ward.id, person, {"row": shown("row")}, rate_hz=50)
    assert sets_in(ward, session) == [("squat", 9), ("row", 7)]


def test_a_session_that_is_given_a_date_is_analysed_for_the_exercises_of_that_day(client, ward):
    person = prescribed(ward, repetitions=9, activities=["squat", "row"])
    client.update_person(ward.id, person, activities=["row"])
    client.wait_for_enrolment(ward.id, person)
    session = ward.work_out(person, workout(("squat", 9)))
    assert sets_in(ward, session) == []
    client.request("PATCH", session, {"started_at": YESTERDAY.isoformat()})
    assert (sets_in(ward, session), yesterday(ward, person)["status"]) == ([("squat", 9)], "done")


def test_a_failed_analysis_is_not_put_down_to_the_patient(ward, deployment):
    person = prescribed(ward)
    session = ward.fail_to_analyse(person, YESTERDAY)
    day = yesterday(ward, person)
    assert (day["status"], day["unknown_s"], day["failed"]) == ("failed", 0, [session])
    assert standing(ward, person)["concerns"] == ["behind", "analysis_failed"]
    job = ward.client.request("POST", f"{ward.path(person)}/recordings/{session}/analysis")["id"]
    eventually(lambda: f"The analyse job {job} failed: no_gravity." in deployment.log.read_text())


def test_a_person_who_uploads_is_not_silent_even_before_they_are_enrolled(client, ward):
    person = ward.admit()
    client.prescribe(ward.id, person, "squat", sets=1, repetitions=9, starts_on=LONG_AGO)
    assert standing(ward, person)["concerns"] == ["silent"]
    client.upload(ward.id, person, workout(("squat", 9)), rate_hz=50, started_at=YESTERDAY)
    own = standing(ward, person)
    assert ("silent" in own["concerns"], own["last_session_on"]) == (False, YESTERDAY.date().isoformat())


def test_a_silent_person_stays_so_when_the_dose_changes(client, ward):
    person = prescribed(ward)
    client.prescribe(ward.id, person, "squat", sets=3, repetitions=9)
    assert standing(ward, person)["concerns"] == ["silent"]


def test_a_person_is_enrolled_once_each_of_their_exercises_is(client, ward):
    person, states = ward.admit(activities=["squat", "row"]), []
    for activity in ("squat", "row"):
        client.upload(ward.id, person, shown(activity), purpose="support", activity=activity, rate_hz=50)
        states.append(standing(ward, person)["enrolled"])
    assert states == [False, True]


@pytest.mark.parametrize("seconds", [2, 7])
def test_an_accidental_session_leaves_a_day_without_data(ward, seconds):
    person = prescribed(ward)
    ward.work_out(person, STILL[: 50 * seconds], started_at=YESTERDAY, session="tapped")
    assert (yesterday(ward, person)["status"], standing(ward, person)["concerns"]) == ("no_data", ["silent"])


@pytest.mark.parametrize(("samples", "status"), [(STILL[:200], "no_data"), (STILL, "not_done")], ids=["4 s", "30 s"])
def test_a_gap_is_not_movement(ward, samples, status):
    person, rows = prescribed(ward), np.arange(len(samples))
    times_s = rows / 50 + 25 * (rows >= len(rows) // 2)
    ward.work_out(person, samples, timestamps=times_s, started_at=YESTERDAY, session="locked")
    day = yesterday(ward, person)
    assert (day["status"], day["unknown_s"]) == (status, 0)


@pytest.mark.parametrize("samples", [workout(("squat", 9)), STILL], ids=["a set", "rest"])
def test_a_day_with_nothing_prescribed_is_neither_done_nor_not_done(ward, samples):
    person = ward.athlete()
    ward.work_out(person, samples, started_at=YESTERDAY)
    assert yesterday(ward, person)["status"] == "not_prescribed"
