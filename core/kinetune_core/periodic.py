"""Chores that a process repeats in the background."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

log = logging.getLogger(__name__)

_RETRY_S = 2
#: How long stopping waits for a chore that is under way.
_STOP_TIMEOUT_S = 5


@contextmanager
def every(seconds: float, chore: Callable[[], object]) -> Iterator[None]:
    """Do a chore now, and then at this interval until the block ends. One that fails is logged and tried again."""
    stopping = Event()

    def repeat() -> None:
        pause_s = 0.0
        while not stopping.wait(pause_s):
            try:
                chore()
                pause_s = seconds
            except Exception as error:
                log.warning("%s failed, and will be tried again: %s", chore.__name__, getattr(error, "orig", error))
                pause_s = _RETRY_S

    thread = Thread(target=repeat, name=chore.__name__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_STOP_TIMEOUT_S)
