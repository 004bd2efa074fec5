"""How many threads the numerical libraries may use. They read this when they are imported."""

import os

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


def limit_threads(*, trains: bool) -> None:
    """Their threads spin while they wait, so too many on a busy host are far slower than one.

    Requests and enrolments are small, and get one. Training leaves a core for those.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for name in _VARIABLES:
        os.environ[name] = (os.environ.get("KINETUNE_TRAINING_THREADS") or str(max(1, cores - 1))) if trains else "1"
