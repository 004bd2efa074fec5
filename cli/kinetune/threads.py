"""How many threads the numerical libraries may use. They read this when they are imported."""

import os

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


def limit_threads(*, trains: bool) -> None:
    """Limit the numerical libraries to one thread or, for training, to all cores but one.

    Their threads spin while they wait, so too many on a busy host are far slower than one. Requests and enrolments
    are small, and training leaves a core for them.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = "1"
    if trains:
        threads = os.environ.get("KINETUNE_TRAINING_THREADS") or str(max(1, cores - 1))
    for name in _VARIABLES:
        os.environ[name] = threads
