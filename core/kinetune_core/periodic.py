import logging
import time
from collections.abc import Callable
from threading import Thread

log = logging.getLogger(__name__)

_RETRY_S = 2


def every(seconds: float, chore: Callable[[], object]) -> None:
    """Do a chore now and again for as long as the process runs, whatever goes wrong with it."""

    def repeat() -> None:
        while True:
            try:
                chore()
                time.sleep(seconds)
            except Exception as error:
                log.warning("%s failed, and will be tried again: %s", chore.__name__, getattr(error, "orig", error))
                time.sleep(_RETRY_S)

    Thread(target=repeat, name=chore.__name__, daemon=True).start()
