"""Reads and uploads beside a deletion. A lock that the test holds stops the slower request at the point of interest."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.clinic import signal
from tests.support.servers import eventually

pytestmark = pytest.mark.on("production")

PATIENCE_S = 10


@pytest.fixture
def connection(deployment):
    with psycopg.connect(deployment.env["KINETUNE_DATABASE_URL"], password=deployment.env["PGPASSWORD"]) as connection:
        yield connection


@pytest.fixture
def recorded(client, gym):
    """A person, and their one recording, which no job reads."""
    person = gym.admit()
    return gym.path(person), client.upload(gym.id, person, purpose="training", activity="squat", **signal())["id"]


def await_a_blocked_request(connection, count=1):
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    eventually(lambda: connection.execute(waiting).fetchone()[0] >= count, PATIENCE_S)


@pytest.mark.parametrize("what", ["export", "windows", "recordings/{id}/samples", "recordings/{id}/outline"])
def test_a_read_that_began_before_a_deletion_is_answered_whole(http, connection, recorded, what):
    person, recording = recorded
    path = f"{person}/{what.format(id=recording)}"
    before = http.get(path)
    connection.execute("LOCK TABLE chunks")
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(http.get, path)
        await_a_blocked_request(connection)
        connection.execute("DELETE FROM recordings WHERE id = %s", [recording])
        connection.commit()
        reply = reading.result()
    assert reply.status_code == 200
    if what == "export":
        name = f"recordings/{recording}.csv"
        old, new = (zipfile.ZipFile(io.BytesIO(each.content)).read(name) for each in (before, reply))
        assert new == old
    else:
        assert reply.json() == before.json()


def test_an_export_begins_before_any_signal_is_read(http, connection, recorded):
    connection.execute("LOCK TABLE chunks")
    with http.stream("GET", f"{recorded[0]}/export", timeout=PATIENCE_S) as reply:
        pieces = reply.iter_bytes()
        first = next(pieces)
        connection.rollback()
        assert len(zipfile.ZipFile(io.BytesIO(first + b"".join(pieces))).namelist()) == 3


def test_while_a_persons_rows_are_deleted_they_are_out_of_reach_and_others_upload(http, gym, connection, recorded):
    (person, recording), other = recorded, gym.path(gym.admit())
    own_chunks = "SELECT 1 FROM chunks WHERE recording_key = (SELECT key FROM recordings WHERE id = %s) FOR UPDATE"
    connection.execute(own_chunks, [recording])
    with ThreadPoolExecutor(1) as pool:
        erasing = pool.submit(http.delete, person)
        try:
            await_a_blocked_request(connection)
            assert http.get(person).status_code == 404
            assert http.post(f"{other}/recordings?purpose=session", json=signal(), timeout=PATIENCE_S).is_success
            assert not erasing.done()
        finally:
            connection.rollback()
        assert erasing.result().status_code == 204
    assert connection.execute("SELECT 1 FROM recordings WHERE id = %s", [recording]).fetchall() == []


def test_a_phone_that_renews_its_token_during_an_erasure_is_refused_and_neither_deadlocks(
    client, http, gym, connection
):
    person = gym.admit()
    phone = {"Authorization": f"Bearer {client.create_token('device', cohort=gym.id, person=person)['token']}"}
    connection.execute("SELECT 1 FROM people WHERE id = %s FOR UPDATE", [person])
    with ThreadPoolExecutor(2) as pool:
        erasing = pool.submit(http.delete, gym.path(person))
        await_a_blocked_request(connection)
        renewing = pool.submit(http.post, "/v1/tokens/renewals", headers=phone)
        await_a_blocked_request(connection, count=2)
        connection.rollback()
        assert (erasing.result().status_code, renewing.result().status_code) == (204, 401)
