import json
import socket

import pytest

from tests.support.clinic import SENSOR, signal

MARK = 0.73519
ROWS = [[MARK, MARK, 0.1]] * 300
JSON = {"Content-Type": "application/json"}


def body(samples=ROWS, **fields):
    return json.dumps({"samples": samples, "rate_hz": 50} | fields)


BAD_SIGNALS = {
    "nan": (body([*ROWS, [float("nan"), 0, 0]]), 422, "not_finite"),
    "infinity": (body([*ROWS, [float("-inf"), 0, 0]]), 422, "not_finite"),
    "null": (body([*ROWS, [None, 0, 0]]), 422, "not_finite"),
    "beyond float32": (body([*ROWS, [1e39, 0, 0]]), 422, "not_finite"),
    "beyond any sensor": (body([*ROWS, [1e20, 0, 0]]), 422, "out_of_range"),
    "ragged": (body([*ROWS, [0, 0], [0, 0, 0, 0]]), 422, "ragged_rows"),
    "two channels": (body([[MARK, MARK]] * 300), 422, "wrong_channels"),
    "short": (body(ROWS[:249]), 422, "too_short"),
    "empty": (body([]), 422, "too_short"),
    "gap in every window": (body(timestamps=[n / 50 + (n > 150) for n in range(300)]), 422, "too_short"),
    "text for a number": (body([*ROWS, [f"{MARK} g", 0, 0]]), 422, "invalid_request"),
    "cut off": (body()[:-30], 422, "invalid_request"),
    "deeply nested": ('{"samples":' + "[" * 100_000, 422, "invalid_request"),
    "not UTF-8": (b'{"\xff": 1}', 422, "invalid_request"),
    "no times": (body(rate_hz=None), 422, "no_times"),
    "few timestamps": (body(timestamps=[0, 1]), 422, "bad_times"),
    "a clock that stands still": (body(timestamps=[7] * 300), 422, "bad_times"),
    "milliseconds": (body(timestamps=[n * 20 for n in range(300)]), 422, "rate_too_low"),
    "wrong units": (body(units="m/s2"), 422, "wrong_units"),
    "milli-g": (body([[0, MARK, 1000]] * 300), 422, "wrong_units"),
    "gravity removed": (body([[0, MARK / 9, 0]] * 300), 422, "no_gravity"),
    "day or month first": (body(started_at="03/04/2026 10:00"), 422, "invalid_request"),
    "over the limit": (body(ROWS * 1300), 413, "too_large"),
}


@pytest.mark.on("production")
@pytest.mark.parametrize("route", ["predictions", "recordings?purpose=support&activity=squat"])
@pytest.mark.parametrize("case", BAD_SIGNALS)
def test_a_bad_signal_is_refused_by_name_with_nothing_echoed_or_stored(client, clinic, patient, http, route, case):
    content, status, code = BAD_SIGNALS[case]
    before = list(client.recordings(clinic.id, patient))
    reply = http.post(f"{clinic.path(patient)}/{route}", content=content, headers=JSON)
    assert (reply.status_code, reply.json()["code"]) == (status, code)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert "7351" not in reply.text
    assert list(client.recordings(clinic.id, patient)) == before


@pytest.mark.parametrize(
    ("query", "code", "named"),
    [
        ("purpose=support&activity=hop", "unknown_activity", "'hop'"),
        ("purpose=support", "activity_required", "activity"),
        ("purpose=fun", "invalid_request", "purpose"),
        ("purpose=session&rate_hz=100", "invalid_request", "rate_hz"),
        ("purpose=session&activty=row", "invalid_request", "activty"),
    ],
)
def test_a_bad_query_is_refused_by_name(client, clinic, http, query, code, named):
    person = clinic.admit()
    problem = http.post(f"{clinic.path(person)}/recordings?{query}", json=signal()).json()
    assert (problem["status"], problem["code"]) == (422, code)
    assert named in problem["detail"]
    assert list(client.recordings(clinic.id, person)) == []


def test_a_person_who_is_not_enrolled_is_told_so(clinic, http):
    reply = http.post(f"{clinic.path(clinic.admit())}/predictions", json=signal())
    assert (reply.status_code, reply.json()["code"]) == (409, "not_enrolled")
    assert "Retry-After" not in reply.headers


def test_a_declared_length_over_the_limit_is_refused_before_any_body_is_sent(clinic, patient, deployment):
    with socket.create_connection(("127.0.0.1", deployment.port), timeout=10) as connection:
        connection.sendall(
            f"POST {clinic.path(patient)}/predictions HTTP/1.1\r\nHost: x\r\nContent-Length: 9999999999\r\n"
            f"Authorization: Bearer {deployment.token}\r\nContent-Type: application/json\r\n\r\n".encode()
        )
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_undeclared_length_is_limited_too(http):
    reply = http.post("/v1/cohorts", content=(b" " * 65536 for _ in range(20)), headers=JSON)
    assert (reply.status_code, reply.json()["code"]) == (413, "too_large")


@pytest.mark.parametrize(
    "change",
    [
        {"id": "a/b"},
        {"activities": ["row", "Row"]},
        {"activities": ["a\0b"]},
        {"activities": ["\ud800"]},
        {"sensor": SENSOR | {"channels": ["x", "y", "z", "w"]}},
        {"sensor": {"kind": "radar"}},
        {"hop_s": 0.001},
        {"window_s": float("nan")},
    ],
)
def test_a_bad_cohort_is_refused(http, change):
    content = json.dumps({"id": "never", "activities": ["row"], "sensor": SENSOR} | change)
    assert http.post("/v1/cohorts", content=content, headers=JSON).status_code == 422
    assert http.get("/v1/cohorts/never").status_code == 404


def test_other_errors_are_problem_documents_too(clinic, patient, http):
    replies = {
        "not_found": http.get("/v1/nothing"),
        "method_not_allowed": http.put("/v1/cohorts"),
        "already_exists": http.post(f"{clinic.path()}/people", json={"id": patient}),
        "unsupported_media": http.post(f"{clinic.path(patient)}/predictions", content=body()),
        "invalid_request": http.get("/v1/cohorts/a%00b"),
    }
    assert [reply.json()["code"] for reply in replies.values()] == list(replies)
