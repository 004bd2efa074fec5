"""Sets, corrections, prescriptions and adherence."""

import csv
import io
from datetime import UTC, datetime, time, timedelta

import numpy as np
import pytest

from tests.support.clinic import Clinic
from tests.support.sessions import other_movement, rest, shown, workout

TODAY = datetime.now(UTC).date()
#: The Monday of a week that is over in every time zone.
MONDAY = TODAY - timedelta(days=TODAY.weekday() + 14)
FIDGETING = other_movement(40, np.random.default_rng(2))


def on(day, hour=12, start=MONDAY):
    return datetime.combine(start + timedelta(days=day), time(hour))


def bouts(http, session):
    return [(each["activity"], each["repetitions"]) for each in http.get(f"{session}/analysis").json()["bouts"]]


def week(gym, person):
    return gym.client.adherence(gym.id, person, start=MONDAY, end=MONDAY + timedelta(days=6))


def test_a_week_tells_done_from_not_done_from_unrecognised_from_no_data(gym):
    person = gym.athlete(time_zone="Pacific/Auckland")
    gym.client.prescribe(gym.id, person, "squat", sets=2, repetitions=10, days_per_week=4, starts_on=MONDAY)
    gym.client.prescribe(gym.id, person, "row", sets=1, seconds=15, days_per_week=1, starts_on=MONDAY)
    # Sunday evening in UTC is Monday morning there.
    gym.work_out(person, workout(("squat", 10), ("row", 9), ("squat", 10)), started_at=on(-1, 20).replace(tzinfo=UTC))
    gym.work_out(person, workout(("squat", 6)), started_at=on(1))
    gym.work_out(person, rest(30, [1, 0, 0], np.random.default_rng(0)), started_at=on(2))
    gym.work_out(person, FIDGETING, started_at=on(3))
    gym.work_out(person, workout(("squat", 20)))

    report = week(gym, person)
    statuses = ["done", "partial", "not_done", "unrecognised", "no_data", "no_data", "no_data"]
    assert [day["status"] for day in report["days"]] == statuses
    assert [(each["status"], each["sets"]) for each in report["days"][0]["exercises"]] == [
        ("done", [9]),
        ("done", [10, 10]),
    ]
    assert [each["status"] for each in report["days"][1]["exercises"]] == ["not_done", "partial"]
    assert (report["weeks"][0]["share_done"], report["undated_sessions"]) == (0.4, 1)


def test_progressing_or_retiring_an_exercise_leaves_past_weeks_and_late_uploads_as_they_were(gym, http):
    person = gym.athlete(activities=["squat", "row"])
    for activity in ("squat", "row"):
        gym.client.prescribe(gym.id, person, activity, sets=1, repetitions=8, starts_on=MONDAY)
    gym.client.prescribe(gym.id, person, "squat", sets=3, repetitions=15)
    gym.client.update_person(gym.id, person, activities=["squat"])

    both = workout(("row", 8), ("squat", 8))
    assert bouts(http, gym.work_out(person, both, started_at=on(0))) == [("row", 8), ("squat", 8)]
    assert week(gym, person)["days"][0]["status"] == "done"
    assert bouts(http, gym.work_out(person, both, started_at=datetime.now(UTC))) == [("squat", 8)]
    [today] = gym.client.adherence(gym.id, person)["days"][-1]["exercises"]
    assert (today["prescription"]["sets"], today["status"]) == (3, "partial")


def test_corrections_relabel_recount_and_add_and_outlast_a_new_analysis(gym, http):
    person = gym.athlete()
    gym.client.prescribe(gym.id, person, "lunge", sets=1, repetitions=10, starts_on=MONDAY)
    session = gym.work_out(person, workout(("squat", 10), ("row", 8), ("row", 12)), started_at=on(0))
    first, second, third = (
        {name: each[name] for name in ("start_s", "end_s")} for each in http.get(f"{session}/analysis").json()["bouts"]
    )
    half = {"start_s": third["start_s"], "end_s": (third["start_s"] + third["end_s"]) / 2}
    changes = [
        first | {"activity": "lunge"},
        second | {"activity": "row", "repetitions": 9},
        half | {"activity": "squat"},
        {"start_s": 0, "end_s": 4, "activity": "bridge", "repetitions": None},
    ]
    made = [http.post(f"{session}/corrections", json=each).json()["id"] for each in changes]
    corrected = [("bridge", None), ("lunge", 10), ("row", 9), ("squat", 6), ("row", 6)]
    assert bouts(http, session) == corrected

    gym.client.wait_for_job(http.post(f"{session}/analysis").json()["id"])
    assert bouts(http, session) == corrected
    assert week(gym, person)["weeks"][0]["exercises"] == [{"activity": "lunge", "days_prescribed": 7, "days_done": 1}]
    http.delete(f"{session}/corrections/{made[0]}")
    assert bouts(http, session)[1] == ("squat", 10)
    assert week(gym, person)["weeks"][0]["share_done"] == 0


def test_a_correction_stays_on_its_set_when_an_earlier_chunk_arrives(gym, http):
    person, early = gym.athlete(), workout(("row", 7))
    session = gym.work_out(person, workout(("squat", 10)), session="s", started_at=on(0) + timedelta(seconds=60))
    http.post(f"{session}/corrections", json={"start_s": 5, "end_s": 27, "activity": "lunge", "repetitions": 11})
    gym.work_out(person, early, session="s", started_at=on(0))
    assert bouts(http, session) == [("row", 7), ("lunge", 11)]
    assert http.get(f"{session}/corrections").json()["items"][0]["start_s"] == 65


def test_a_set_becomes_support_in_one_request(gym, http):
    person = gym.admit()
    gym.client.enrol(gym.id, person, {each: shown(each) for each in ("squat", "row")}, rate_hz=50)
    session = gym.work_out(person, workout(("lunge", 10)))
    assert bouts(http, session) == []
    for _ in range(2):
        stored = http.post(f"{session}/support", json={"start_s": 6, "end_s": 26, "activity": "lunge"}).json()
    assert stored["support_revision"] == gym.client.wait_for_enrolment(gym.id, person)["revision"] == 3
    assert bouts(http, gym.work_out(person, workout(("lunge", 7), seed=1))) == [("lunge", 7)]


def test_the_patient_list_puts_first_those_who_fall_behind_or_are_recognised_less(client, http):
    gym = Clinic.new(client)
    steady, slipping, silent = (gym.athlete(activities=["squat", "row"]) for _ in range(3))
    for person in (steady, slipping, silent):
        client.prescribe(gym.id, person, "squat", sets=1, repetitions=18, days_per_week=1, starts_on=MONDAY)
        gym.work_out(person, workout(("squat", 18)), started_at=on(-12, start=TODAY))
    gym.work_out(steady, workout(("squat", 18)), started_at=on(-2, start=TODAY))
    gym.work_out(slipping, FIDGETING, started_at=on(-2, start=TODAY))
    listed = http.get(f"{gym.path()}/standings").json()["items"]
    expected = [(slipping, ["behind", "recognised_less"]), (silent, ["silent"]), (steady, [])]
    assert [(each["person"], each["concerns"]) for each in listed] == expected
    assert http.get(f"{gym.path()}/standings", params={"search": steady[2:].upper()}).json()["total"] == 1


@pytest.mark.parametrize("by", ["day", "week"])
def test_a_name_like_a_formula_stays_text_in_the_export(client, http, by):
    gym, name = Clinic.new(client), '=HYPERLINK("x");=1,é'
    client.set_activities(gym.id, [name])
    client.prescribe(gym.id, person := gym.admit(), name, sets=1, repetitions=8, starts_on=MONDAY)
    text = http.get(f"{gym.path(person)}/adherence.csv", params={"by": by, "start": MONDAY}).content.decode("utf-8-sig")
    assert {row["exercise"] for row in csv.DictReader(io.StringIO(text))} == {f"'{name}"}


def test_an_outline_keeps_the_peaks_and_shows_the_gaps(gym, http):
    samples = np.tile(workout(("row", 10)), (70, 1))
    samples[100_001] = [0, 0, 3]
    times = np.arange(len(samples)) / 50 + 100 * (np.arange(len(samples)) > 50_000)
    session = gym.work_out(gym.athlete(), samples, timestamps=times)
    for stretch, has_gap in (({}, True), ({"start_s": 1800, "end_s": 2200}, False)):
        high = http.get(f"{session}/outline", params=stretch).json()["high"]
        assert (len(high), None in high, max(row[2] for row in high if row)) == (1200, has_gap, 3)
