"""Signals as phones and wearables send them."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.support import exports
from tests.support.clinic import signal
from tests.support.exports import EXPORTS, PLAIN, SAMPLES, SECONDS, G, table
from tests.support.people import movement

CSV, JSON, FLOAT32 = ({"Content-Type": each} for each in ("text/csv", "application/json", "application/octet-stream"))
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def person(clinic):
    return clinic.path(clinic.admit(time_zone="Europe/Paris"))


def stored_samples(http, person, reply):
    assert reply.status_code == 201, reply.text
    return http.get(f"{person}/recordings/{reply.json()['id']}/samples").json()["samples"]


def test_every_export_is_stored_as_the_same_signal(http, person):
    for data, dated in EXPORTS.values():
        for body in ({"content": data, "headers": CSV}, {"files": {"file": ("any name", data)}}):
            reply = http.post(f"{person}/recordings?purpose=session", **body)
            np.testing.assert_allclose(stored_samples(http, person, reply), SAMPLES, atol=1e-5)
            assert reply.json()["date_status"] == ("known" if dated else "missing")


def test_float32_and_gzip_bodies_are_stored_as_the_same_signal(http, person):
    bodies = [
        (SAMPLES.astype("<f4").tobytes(), FLOAT32),
        (np.column_stack([SECONDS, G * SAMPLES]).astype("<f4").tobytes(), FLOAT32),
        (gzip.compress(PLAIN[:999].encode()) + gzip.compress(PLAIN[999:].encode()), CSV | GZIP),
        # Large enough to be read by another process.
        (gzip.compress(json.dumps({"samples": SAMPLES.tolist()}).encode() + b" " * 2**21), JSON | GZIP),
    ]
    for content, headers in bodies:
        reply = http.post(f"{person}/recordings?purpose=session&rate_hz=50", content=content, headers=headers)
        np.testing.assert_allclose(stored_samples(http, person, reply), SAMPLES, atol=1e-5)


def test_compressed_input_is_limited_by_its_inflated_size_and_must_be_whole(http, person):
    huge = PLAIN.encode() + b"\n" * 2**23
    bodies = [
        (gzip.compress(huge), CSV | GZIP, "too_large"),
        (exports.zipped({"a.csv": huge}), CSV, "too_large"),
        (gzip.compress(PLAIN.encode())[:-9], CSV | GZIP, "unreadable"),
        (PLAIN, CSV | {"Content-Encoding": "br"}, "unsupported_media"),
        (b"{" + b" " * 2**21, JSON, "invalid_request"),
    ]
    for content, headers, code in bodies:
        assert (
            http.post(f"{person}/recordings?purpose=session", content=content, headers=headers).json()["code"] == code
        )
    assert http.get(f"{person}/recordings").json()["items"] == []


def test_the_reply_says_what_was_understood(http, person):
    rows = G * (6 * SAMPLES - 5 * SAMPLES.mean(axis=0)).clip(-2, 2)
    rows[200:230] = np.nan
    text = table({"lat": 51.5, "Time (ms)": 1000 * SECONDS}, "xyz", rows)
    reply = http.post(f"{person}/recordings?purpose=session", data={"platform": "android"}, files={"file": text}).json()
    assert reply["understood"] == {
        "columns": ["Time (ms)", "x", "y", "z"],
        "units": "m/s2",
        "gyro_units": None,
        "platform": "android",
        "rate_hz": 50,
        "gaps": [{"start_s": 3.98, "end_s": 4.6}],
        "skipped_rows": 30,
    }
    assert (reply["windows"], reply["gaps"]) == (1, reply["understood"]["gaps"])
    assert [each["code"] for each in reply["warnings"]] == ["clipped"]


def test_the_platform_comes_from_the_request_or_the_token_and_a_wrong_one_is_not_silent(client, clinic, patient, http):
    token = client.create_token("device", cohort=clinic.id, person=patient, platform="ios")["token"]
    iphone, path = {"Authorization": f"Bearer {token}"}, f"{clinic.path(patient)}/predictions"
    from_ios = signal("row", 9, take=1) | {"samples": (-movement("row", 99, 9, take=1)).tolist()}

    def answer(query="", headers=None):
        reply = http.post(path + query, json=from_ios, headers=headers).json()
        return {window["activity"] for window in reply["windows"]}, [each["code"] for each in reply["warnings"]]

    assert answer("?platform=ios") == answer(headers=iphone) == ({"row"}, [])
    assert answer() == answer("?platform=android", iphone) == ({None}, ["turned_over"])


def test_a_date_is_read_in_the_persons_zone_and_one_that_is_implausible_is_marked(http, person):
    def dated(started_at):
        reply = http.post(f"{person}/recordings?purpose=session", json=signal() | {"started_at": started_at}).json()
        return reply["started_at"], reply["date_status"], reply["id"]

    assert dated("2026-07-01 10:00")[:2] == ("2026-07-01T08:00:00Z", "known")
    assert dated((datetime.now(UTC) + timedelta(days=3)).isoformat())[:2] == (None, "implausible")
    *judged, recording = dated("1970-01-01T00:02:00Z")
    assert judged == [None, "implausible"]
    mended = http.patch(f"{person}/recordings/{recording}", json={"started_at": "2026-07-01T10:00Z"}).json()
    assert (mended["started_at"], mended["date_status"]) == ("2026-07-01T10:00:00Z", "known")


def test_overlapping_windows_join_into_the_session_that_one_upload_would_be(client, clinic, patient):
    samples = np.concatenate([movement(activity, 99, 12.5, take=3) for activity in ("lunge", "row")])
    start = datetime(2026, 5, 1, 9, tzinfo=UTC)
    whole = client.upload(clinic.id, patient, samples, rate_hz=50, started_at=start)
    for second in [*np.random.default_rng(0).permutation(range(0, 21, 2)).tolist(), 4]:
        window, started_at = samples[50 * second :][:250], start + timedelta(seconds=second)
        joined = client.predict(clinic.id, patient, window, rate_hz=50, started_at=started_at, session="s1")[
            "recording"
        ]
    [listed] = client.recordings(clinic.id, patient, session="s1")
    assert [listed[name] for name in ("started_at", "duration_s", "windows")] == [whole["started_at"], 25, 11]
    assert client.wait_for_analysis(clinic.id, patient, joined) == client.wait_for_analysis(
        clinic.id, patient, whole["id"]
    )


def test_a_prediction_keeps_a_chunk_too_short_for_a_window_and_clocks_may_not_be_mixed(client, clinic, patient, http):
    chunk = {"samples": SAMPLES[:50].tolist(), "timestamps": (exports.EPOCH_S + SECONDS[:50]).tolist()}
    path = f"{clinic.path(patient)}/predictions?session=short"
    assert http.post(path, json=chunk).json()["windows"] == []
    assert http.post(path, json=chunk | {"timestamps": SECONDS[50:100].tolist()}).json()["code"] == "session_conflict"
    assert [each["duration_s"] for each in client.recordings(clinic.id, patient, session="short")] == [1]


def test_a_session_key_used_again_for_other_samples_is_refused(http, person):
    path = f"{person}/recordings?purpose=session&session=monday"
    for seconds in (5, 0.5):
        replies = [http.post(f"{path}{seconds}", json=signal(each, seconds)) for each in ("row", "row", "squat")]
        assert [each.status_code for each in replies] == [201, 201, 409]


def test_a_retry_does_not_bring_back_a_deleted_recording(http, person):
    def send():
        return http.post(
            f"{person}/recordings?purpose=session", files={"file": PLAIN}, headers={"Idempotency-Key": "k"}
        )

    first = send().json()
    assert send().json() == first
    http.delete(f"{person}/recordings/{first['id']}")
    assert send().json()["code"] == "recording_deleted"


@pytest.mark.on("embedded")
def test_the_commands_enrol_and_predict_from_files(deployment, clinic, tmp_path):
    for name, seconds, take in (("Squat", 13, 0), ("row", 13, 0), ("today", 9, 1)):
        rows = movement("row" if name == "today" else name.lower(), 99, seconds, take=take)
        (tmp_path / f"{name}.csv").write_text(
            table({"t": np.arange(len(rows)) / 50}, "xyz", rows, sep=";", decimal=",")
        )
    who = ("--cohort", clinic.id, "--person", "from-files", "--url", deployment.url, "--token", deployment.token)
    for _ in range(2):
        enrolled = deployment.kinetune("enrol", tmp_path / "Squat.csv", f"row={tmp_path}/row.csv", "--json", *who)
    assert [json.loads(enrolled.stdout)[name] for name in ("state", "revision")] == ["ready", 2]
    assert deployment.kinetune("predict", tmp_path / "today.csv", *who).stdout.split() == [
        "0.0",
        "to",
        "9.0",
        "s",
        "row",
    ]
