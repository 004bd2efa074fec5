import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from kinetune import Client
from tests.support.clinic import Clinic
from tests.support.deployments import COMPOSE, Deployment, embedded, environment
from tests.support.servers import eventually


@pytest.fixture
def machine(tmp_path):
    return Deployment(tmp_path, environment())


@pytest.mark.parametrize(
    "code", ["from kinetune import Client", "from kinetune.main import app; app(['--help'], standalone_mode=False)"]
)
def test_the_client_and_the_help_load_no_heavy_library(code):
    check = "import sys; sys.exit(' '.join({'torch', 'numba', 'numpy', 'sqlalchemy'} & set(sys.modules)) or None)"
    assert subprocess.run([sys.executable, "-c", f"{code}; {check}"], capture_output=True).stderr == b""


def test_a_token_is_printed_alone_and_stored_hashed_in_a_private_folder(machine):
    printed = machine.kinetune("token", "create", "--role", "ops").stdout
    assert re.fullmatch(r"kt_[\w-]{43}\n", printed)
    folder = machine.folder / ".kinetune"
    assert folder.stat().st_mode & 0o077 == 0
    assert not any(printed.strip().encode() in file.read_bytes() for file in folder.glob("*.db*"))


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (("train", "--cohort", "nope"), {"KINETUNE_DATABASE_URL": "sqlite:///own.db"}, "There is no cohort 'nope'"),
        (("token", "create", "--role", "clinician"), {}, "takes cohorts"),
        (("migrate",), {"KINETUNE_DATABASE_URL": "hunter2"}, "must look like"),
        (("migrate",), {"KINETUNE_CACHE_MB": "lots"}, "cache_mb"),
    ],
)
def test_a_mistake_gets_one_plain_line(machine, arguments, settings, message):
    done = machine.kinetune(*arguments, check=False, **settings)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert message in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize("arguments", [("train", "--cohort", "knee"), ("sign-in",), ("removals", "list")])
def test_a_command_in_the_wrong_folder_says_so_and_leaves_nothing_there(machine, arguments):
    assert "There is no database in" in machine.kinetune(*arguments, check=False).stderr
    assert not list(machine.folder.iterdir())


def test_serve_restarts_a_killed_worker_and_takes_its_workers_with_it(tmp_path):
    with embedded(tmp_path) as deployment, Client(deployment.url, deployment.token) as client:
        serve = psutil.Process(deployment.processes["api"].pid)
        killed = eventually(lambda: len(serve.children()) == 2 and serve.children())
        for worker in killed:
            worker.kill()
        Clinic.new(client).enrolled()

        workers = eventually(lambda: len(serve.children()) == 2 and serve.children())
        assert not set(workers) & set(killed)
        os.kill(serve.pid, signal.SIGKILL)
        eventually(lambda: all(map(has_ended, workers)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_demo_counts_a_real_persons_sets_twice_and_leaves_production_alone(machine):
    for _ in range(2):
        shown = machine.kinetune("demo", KINETUNE_DATABASE_URL="not a database").stdout
        enrolled = dict(re.findall(r"^  ([a-z ]+): (\d+) repetitions", shown, re.MULTILINE))
        credited = dict(re.findall(r"^│ ([a-z ]+?) +│ \1 × (\d+)", shown, re.MULTILINE))
        assert len(enrolled) == 6
        assert credited.keys() == enrolled.keys()
        # Each was done 20 times, and the cut between enrolment and session may fall within a repetition.
        assert all(abs(int(enrolled[name]) + int(count) - 20) <= 2 for name, count in credited.items()), shown
        assert re.search(r"trapezius extension[^│]*│ nothing", shown)
        assert int(re.search(r"Mean\D+(\d+)%", shown)[1]) >= 80


def test_compose_publishes_only_the_api_and_its_proxy_and_has_no_default_secret():
    services = COMPOSE["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api", "tls"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate", "tls"]
    secrets = [v for service in services.values() for k, v in service.get("environment", {}).items() if "PASSWORD" in k]
    assert len(secrets) == 5
    assert all(secret.startswith("${POSTGRES_PASSWORD:?") for secret in secrets)
