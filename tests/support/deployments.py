"""The two deployments, as real processes. Production's commands and settings are read from the compose file."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psycopg
import yaml

from tests.support.servers import Process, eventually, free_port, program, succeeds

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
TEST_SETTINGS = {
    "KINETUNE_LEASE_S": "4",
    "KINETUNE_MAX_SIGNAL_MB": "8",
    "KINETUNE_DEVICE_RATE": "3",
    "KINETUNE_WEBHOOK_TIMEOUT_S": "1",
}


def environment(**settings):
    """This process's environment with its `kinetune` first on the path, and none of the developer's settings."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("KINETUNE_")}
    return own | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{own['PATH']}"} | settings


@dataclass
class Deployment:
    folder: Path
    env: dict
    port: int = field(default_factory=free_port)
    token: str = ""
    processes: dict = field(default_factory=dict)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.folder / "log"

    def kinetune(self, *arguments, check=True, **settings):
        command = ["kinetune", *map(str, arguments)]
        done = subprocess.run(command, env=self.env | settings, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def start(self, stack, name, command, env=None):
        log = stack.enter_context(self.log.open("a"))
        process = Process(command, env=env or self.env, cwd=self.folder, stdout=log, stderr=log)
        self.processes[name] = stack.enter_context(process)

    def stored_bytes(self):
        """SQLite's files, or every binary cell of every table in PostgreSQL."""
        if "KINETUNE_DATABASE_URL" not in self.env:
            return [file.read_bytes() for file in (self.folder / ".kinetune").glob("kinetune.db*")]
        with psycopg.connect(self.env["KINETUNE_DATABASE_URL"], password=self.env["PGPASSWORD"]) as connection:
            tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
            rows = [row for (table,) in tables for row in connection.execute(f"SELECT * FROM {table}", binary=True)]
        return [cell for row in rows for cell in row if isinstance(cell, bytes)]

    def is_ready(self):
        assert all(process.is_alive for process in self.processes.values()), self.log.read_text()
        try:
            return httpx.get(f"{self.url}/health/ready").is_success
        except httpx.TransportError:
            return False


@contextmanager
def embedded(folder, **settings):
    deployment = Deployment(folder, environment(**TEST_SETTINGS | settings))
    deployment.env["KINETUNE_PUBLIC_URL"] = deployment.url
    deployment.token = deployment.kinetune("token", "create", "--role", "ops").stdout.strip()
    with ExitStack() as stack:
        deployment.start(stack, "api", ["kinetune", "serve", "--port", str(deployment.port)])
        eventually(deployment.is_ready)
        yield deployment


@contextmanager
def api_alone(url, token, folder):
    """An HTTP client of an API on this database, with no workers. Nothing answers at its broker's address."""
    env = environment(KINETUNE_DATABASE_URL=url, KINETUNE_BROKER_URL=f"redis://127.0.0.1:{free_port()}")
    deployment = Deployment(folder, env)
    with ExitStack() as stack:
        deployment.start(stack, "api", ["kinetune", "serve", "--port", str(deployment.port)])
        eventually(deployment.is_ready)
        yield stack.enter_context(httpx.Client(base_url=deployment.url, headers={"Authorization": f"Bearer {token}"}))


@contextmanager
def production(folder, postgres, **settings):
    """Each compose service as a process. Only addresses and paths differ from the file's."""
    program("redis-server")
    deployment = Deployment(folder, {})
    redis_port = free_port()
    database = postgres.new_database().rpartition("/")[2]
    places = {
        r"postgres:5432/kinetune": f"127.0.0.1:{postgres.port}/{database}",
        r"redis:6379": f"127.0.0.1:{redis_port}",
        r"\b5432\b": postgres.port,
        r"\b6379\b": redis_port,
        r"\b8000\b": deployment.port,
        r"0\.0\.0\.0": "127.0.0.1",
        r"\$\{POSTGRES_PASSWORD:\?.*\}": postgres.password,
        r"\$\{\w+:-\}": "",
    }

    def local(text, name):
        text = text.replace("/tmp/heartbeat", str(folder / f"{name}-heartbeat"))
        for pattern, place in places.items():
            text = re.sub(pattern, str(place), text)
        return text

    def parts_of(name):
        service = COMPOSE["services"][name]
        env = {key: local(value, name) for key, value in service.get("environment", {}).items()}
        return [local(word, name) for word in service.get("command", ())], environment(**TEST_SETTINGS | env | settings)

    def is_healthy(name):
        form, *words = (local(word, name) for word in COMPOSE["services"][name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        if name == "postgres":
            command[0] = program(command[0])
        return succeeds(command, env=parts_of(name)[1])

    with ExitStack() as stack:
        deployment.start(stack, "redis", [*parts_of("redis")[0], "--bind", "127.0.0.1"])
        eventually(lambda: is_healthy("redis") and is_healthy("postgres"))
        migrate, deployment.env = parts_of("migrate")
        deployment.kinetune(*migrate[1:])
        deployment.token = deployment.kinetune("token", "create", "--role", "ops").stdout.strip()
        services = ("api", "worker-train", "worker-personalise")
        for name in services:
            deployment.start(stack, name, *parts_of(name))
        eventually(lambda: deployment.is_ready() and all(map(is_healthy, services)))
        yield deployment
