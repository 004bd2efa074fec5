"""Backing up, restoring, moving between databases, and replaying removals."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from kinetune import Client
from tests.support import deployments
from tests.support.clinic import Clinic, signal
from tests.support.deployments import api_alone
from tests.support.servers import program
from tests.support.sessions import workout


def test_a_restored_backup_predicts_the_same_and_replay_removes_again_what_was_removed(
    client, deployment, postgres, tmp_path
):
    clinic = Clinic.new(client, population=2)
    clinic.train(method="dtw", options={})
    volunteer = clinic.enrolled(share_for_training=True)
    clinic.train(method="dtw", options={}, promote="never")
    recording = f"{clinic.path(volunteer)}/recordings/{next(client.recordings(clinic.id, volunteer))['id']}"
    kept, erased, token = clinic.enrolled(), clinic.enrolled(), client.create_token("ops")
    before, restored = clinic.predict(kept), postgres.new_database()
    if source := deployment.env.get("KINETUNE_DATABASE_URL"):
        dump = subprocess.check_output(
            [program("pg_dump"), "--format=custom", "--compress=0", source], env=deployment.env
        )
        subprocess.run([program("pg_restore"), "--single-transaction", "--dbname", restored], input=dump, check=True)
    else:
        deployment.kinetune("copy-database", f"sqlite:///{tmp_path}/backup.db")
        deployment.kinetune("copy-database", restored, KINETUNE_DATABASE_URL=f"sqlite:///{tmp_path}/backup.db")
    client.erase_person(clinic.id, erased)
    client.update_person(clinic.id, volunteer, share_for_training=False)
    client.request("DELETE", recording)
    client.request("DELETE", f"/v1/tokens/{token['id']}")

    replayed = deployment.kinetune("removals", "replay", deployment.log, KINETUNE_DATABASE_URL=restored)
    assert replayed.stdout.endswith(
        "People erased: 1. Consents withdrawn: 1.\nRecordings deleted: 1. Corrections undone: 0.\nTokens revoked: 1.\n"
    )
    assert f"removal revoked {token['id']}" in deployment.kinetune("removals", "list").stdout
    with api_alone(restored, deployment.token, tmp_path) as http:
        assert http.post(f"{clinic.path(kept)}/predictions", json=signal("squat", 9, take=1)).json() == before
        assert http.get(clinic.path(erased)).status_code == http.get(recording).status_code == 404
        assert not http.get(clinic.path(volunteer)).json()["share_for_training"]
        assert [each["withdrawn"] for each in http.get(f"{clinic.path()}/models").json()["items"]] == [
            False,
            False,
            True,
        ]
        assert http.get("/v1/cohorts", headers={"Authorization": f"Bearer {token['token']}"}).status_code == 401
        assert http.post(f"{clinic.path()}/people", json={"id": "new"}).status_code == 201


@pytest.mark.on("embedded")
def test_a_late_chunk_is_analysed_in_a_copy_that_was_made_once_all_jobs_were_tidied_away(
    gym, deployment, postgres, tmp_path
):
    person, copy = gym.athlete(), postgres.new_database()
    session = gym.work_out(person, workout(("squat", 9)), session="s", started_at="2026-05-04T09:00:00Z")[-32:]
    deployment.kinetune("copy-database", f"sqlite:///{tmp_path}/quiet.db")
    with closing(sqlite3.connect(tmp_path / "quiet.db", isolation_level=None)) as connection:
        connection.execute("DELETE FROM jobs")
    deployment.kinetune("copy-database", copy, KINETUNE_DATABASE_URL=f"sqlite:///{tmp_path}/quiet.db")

    with deployments.embedded(tmp_path, KINETUNE_DATABASE_URL=copy) as moved, Client(moved.url, moved.token) as client:
        client.upload(gym.id, person, workout(("row", 7)), rate_hz=50, session="s", started_at="2026-05-04T09:01:00Z")
        bouts = client.wait_for_analysis(gym.id, person, session)["bouts"]
    assert [(bout["activity"], bout["repetitions"]) for bout in bouts] == [("squat", 9), ("row", 7)]
