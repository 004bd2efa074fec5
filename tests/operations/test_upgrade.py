"""Upgrading a database that release 0.1.0 wrote. `release_0_1_0/write.py` says what it holds."""

import json
import lzma
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from kinetune_core.access import tokens
from kinetune_core.access.caller import OPERATOR
from kinetune_core.access.schemas import TokenCreate
from kinetune_core.db.database import Database
from kinetune_core.db.schema_version import migrate
from kinetune_core.jobs.arguments import QUEUES
from kinetune_core.jobs.table import Job
from kinetune_core.models.table import StoredPersonalModel
from kinetune_core.settings import Settings
from kinetune_core.tables import Base
from kinetune_core.workflows.backend import Backend
from kinetune_worker.runner import Runner
from tests.support.deployments import api_alone
from tests.support.servers import program
from tests.support.sessions import workout

RELEASE = Path(__file__).parent / "release_0_1_0"
PEOPLE = "/v1/cohorts/knee/people"


def restore(kind, request, folder):
    """Return the URL of a database as the release left it."""
    if kind == "sqlite":
        (folder / "old.db").write_bytes(lzma.decompress((RELEASE / "sqlite.db.xz").read_bytes()))
        return f"sqlite:///{folder}/old.db"
    url = request.getfixturevalue("postgres").new_database()
    dump = lzma.decompress((RELEASE / "postgres.sql.xz").read_bytes())
    # Older releases of psql do not know these two commands.
    dump = re.sub(rb"(?m)^\\(un)?restrict .*$", b"", dump)
    subprocess.run(
        [program("psql"), "--quiet", f"--output={folder}/psql.log", "--set=ON_ERROR_STOP=1", url],
        input=dump,
        check=True,
    )
    return url


def assert_kept(old, new, where, tolerance=0):
    """Everything in the old reply is in the new one, which may have more fields."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert_kept(value, new[name], f"{where}.{name}", tolerance)
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for index, value in enumerate(old):
            assert_kept(value, new[index], f"{where}[{index}]", tolerance)
    else:
        assert new == (pytest.approx(old, abs=tolerance) if isinstance(old, float) else old), where


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_released_database_keeps_its_past_and_answers_while_its_models_are_rebuilt(kind, request, tmp_path):
    url = restore(kind, request, tmp_path)
    released = json.loads((RELEASE / f"{kind}-replies.json").read_text())
    # The release called a session that its stalls left in fragments "moved, but not recognised".
    stalled_day = released["read"][f"{PEOPLE}/patient/adherence?start=2025-03-03&end=2025-03-09"]["days"][2]
    for each in (stalled_day, *stalled_day["exercises"]):
        assert each["status"] == "unrecognised"
        each["status"] = "failed"
    stalled_day["unknown_s"] = 0
    database = Database(Settings(database_url=url))
    request.addfinalizer(database.engine.dispose)
    migrate(database)
    with database.write() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), Base.metadata) == []
        token = tokens.create(db, OPERATOR, TokenCreate(role="ops")).token
    backend = Backend(database)

    def live_models_can_analyse():
        with database.read() as db:
            live = db.scalars(select(StoredPersonalModel).filter_by(version=1)).all()
        return [backend.caches.models.personal(each.version_key, each.key).can_analyse for each in live]

    with api_alone(url, token, tmp_path) as http:

        def check_the_past():
            for path, reply in released["read"].items():
                assert_kept(reply, http.get(path).json(), path)

        def check_predictions():
            for path, reply in released["predicted"].items():
                answer = http.post(path, json=released["window"])
                assert answer.status_code == 200, answer.text
                assert_kept(reply, answer.json(), path, tolerance=0.01)

        check_the_past()
        check_predictions()
        assert live_models_can_analyse() == [False, False]
        standings = {each["person"]: each for each in http.get("/v1/cohorts/knee/standings").json()["items"]}
        assert [standings[each]["enrolled"] for each in ("patient", "volunteer")] == [True, False]
        assert standings["patient"]["last_session_on"] == "2025-03-05"
        assert http.get(f"{PEOPLE}/patient/enrolment").json()["state"] == "pending"
        corrected, _, stalled = (path for path in released["read"] if path.endswith("/analysis"))
        old = http.get(corrected).json()
        assert ([bout["confidence"] for bout in old["bouts"]], old["unsure"]) == ([None] * 3, [])

        # Analyses go ahead of the rebuilding, so this one meets the old personal model.
        body = {"samples": workout(("row", 9), seed=3).tolist(), "rate_hz": 50, "started_at": "2025-04-01T10:00:00Z"}
        session = http.post(f"{PEOPLE}/patient/recordings?purpose=session", json=body).json()["id"]
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(Runner(backend, QUEUES, lease_s=60).run)
            while not working.done():
                check_predictions()
            working.result()

        assert live_models_can_analyse() == [True, True]
        with database.read() as db:
            assert set(db.scalars(select(Job.state))) == {"succeeded"}
        [bout] = http.get(f"{PEOPLE}/patient/recordings/{session}/analysis").json()["bouts"]
        assert (bout["activity"], bout["repetitions"], bout["confidence"] > 0.5) == ("row", 9, True)
        enrolment = http.get(f"{PEOPLE}/patient/enrolment").json()
        assert (enrolment["state"], [each["kind"] for each in enrolment["activities"]]) == ("ready", ["repeated"] * 2)
        assert http.get(f"{PEOPLE}/still/enrolment").json()["unusable"] == ["squat"]
        http.delete(f"{PEOPLE}/patient/recordings/{session}")
        check_the_past()
        check_predictions()

        http.post(stalled)
        Runner(backend, QUEUES, lease_s=60).run()
        assert [(each["activity"], each["repetitions"]) for each in http.get(stalled).json()["bouts"]] == [("row", 8)]

        # The release kept no record of the recordings that its `dtw` version was trained on.
        http.delete(f"{PEOPLE}/patient/recordings/{stalled.split('/')[-2]}")
        assert not http.get("/v1/cohorts/knee/models/1").json()["withdrawn"]
        used, _ = http.get(f"{PEOPLE}/volunteer/recordings").json()["items"]
        http.delete(f"{PEOPLE}/volunteer/recordings/{used['id']}")
        assert http.get("/v1/cohorts/knee/models/1").json()["withdrawn"]
