"""Loading code at the start, so that no request or job waits for a kernel to compile."""

from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.database import Database
from kinetune_core.models.table import ModelVersion
from kinetune_ml.lazy import loaded
from kinetune_ml.methods import FIRST_METHODS, method_named

_KERNELS = ("features.coarse", "reading.kernel", "repetitions.kernel", "sessions.tracker", "methods.novelty.kernel")


def warm_up(database: Database) -> None:
    """The methods that are live or that cohorts start with. The others need torch, so they wait until asked for."""
    methods = set(FIRST_METHODS.values())
    live = select(ModelVersion.method).join(Cohort).where(ModelVersion.version == Cohort.live_version)
    with suppress(OperationalError), database.read() as db:
        methods.update(db.scalars(live.distinct()))
    for name in methods:
        method_named(name)
    for name in _KERNELS:
        loaded(name)
