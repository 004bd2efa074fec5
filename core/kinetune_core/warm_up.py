"""Loading code at the start, so that no request or job waits for a kernel to compile."""

from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from kinetune_core.cohorts.table import Cohort
from kinetune_core.db.database import Database
from kinetune_core.models.table import ModelVersion
from kinetune_ml.methods import FIRST_METHODS, method_named
from kinetune_ml.warm_up import load_kernels


def warm_up(database: Database) -> None:
    """Load the methods that are live or that cohorts start with. The others wait until they are asked for."""
    methods = set(FIRST_METHODS.values())
    live = select(ModelVersion.method).join(Cohort).where(ModelVersion.version == Cohort.live_version)
    with suppress(OperationalError), database.read() as db:
        methods.update(db.scalars(live.distinct()))
    for name in methods:
        method_named(name)
    load_kernels()
