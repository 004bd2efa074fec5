"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psycopg
import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, timeout_s=60):
    """Wait for `check` to return something true, and return that."""
    deadline = time.monotonic() + timeout_s
    while not (outcome := check()):
        assert time.monotonic() < deadline, f"still false after {timeout_s} s"
        time.sleep(0.05)
    return outcome


def program(name):
    """A program's path. Without it the test is skipped, except in CI, where it fails."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = debian[-1] if debian else shutil.which(name)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed, and this test needs it")
    return str(found)


def succeeds(command, **options):
    return subprocess.run(command, capture_output=True, **options).returncode == 0


class Process:
    """A process that runs for the length of a `with` block, and that can be stopped and started within it."""

    def __init__(self, command, stop_with=signal.SIGTERM, **options):
        self._stop_with = stop_with
        self._start = partial(subprocess.Popen, command, **{"stdout": subprocess.DEVNULL} | options)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._child = self._start()
        self.pid = self._child.pid

    def stop(self, with_signal=None):
        self._child.send_signal(with_signal or self._stop_with)
        try:
            self._child.wait(20)
        finally:
            self._child.kill()

    @property
    def is_alive(self):
        return self._child.poll() is None


@dataclass
class Postgres:
    port: int
    password: str
    process: Process | None = None

    def url(self, database="postgres"):
        return f"postgresql://kinetune:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, name=None):
        name = name or f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def postgres_server():
    initdb, postgres, is_ready = map(program, ("initdb", "postgres", "pg_isready"))
    server = Postgres(free_port(), secrets.token_hex(8))
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        Path(folder, "password").write_text(server.password)
        create = [initdb, "data", "-U", "kinetune", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "-N"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **options)
        server.process = Process(
            [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(server.port), "-k", ""], signal.SIGQUIT, **options
        )
        with server.process:
            eventually(lambda: succeeds([is_ready, "-h", "127.0.0.1", "-p", str(server.port)]))
            yield server
