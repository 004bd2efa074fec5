"""The embedded deployment's workers: restarted if they die, and gone when their parent goes."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock, Timeout

_CHECK_S = 0.5
_GRACE_S = 3
# Celery warns when it runs as root. The workers run as the same user as `serve`, and accept only JSON.
_ENVIRONMENT = {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore:You're running the worker"}

log = logging.getLogger(__name__)


@contextmanager
def supervised(queues: Iterable[str], lock_folder: Path) -> Iterator[None]:
    """Keep a worker on each queue, unless another process that shares the data folder already does."""
    stop = Event()
    threads = [Thread(target=_supervise, args=(queue, lock_folder, stop), daemon=True) for queue in queues]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def exit_with_parent() -> None:
    """Make this child process exit when its parent does.

    Standard input is a pipe from the parent, which closes however the parent ends.
    """

    def watch() -> None:
        os.read(0, 1)
        os._exit(0)

    Thread(target=watch, name="parent-watch", daemon=True).start()


def _supervise(queue: str, lock_folder: Path, stop: Event) -> None:
    while not stop.is_set():
        with suppress(Timeout), FileLock(lock_folder / f"{queue}.lock", timeout=_CHECK_S):
            _run_child(queue, stop)
        stop.wait(_CHECK_S)


def _run_child(queue: str, stop: Event) -> None:
    # -P keeps the working folder off the import path. A session of its own keeps Ctrl-C from the child.
    command = [sys.executable, "-P", "-m", "kinetune", "worker", "--queue", queue, "--child"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=_ENVIRONMENT | dict(os.environ),
        start_new_session=True,
    ) as child:
        while not stop.wait(_CHECK_S):
            if child.poll() is not None:
                log.warning("The %s worker ended with status %d, and will be restarted.", queue, child.returncode)
                return
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_S)
        child.kill()
