"""Prometheus metrics. Requests are named by their routes, so no label holds an id."""

import os
from collections.abc import Iterator
from datetime import timedelta
from functools import cache

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import exc, func, select

from kinetune_core.db.columns import now
from kinetune_core.db.database import Database
from kinetune_core.jobs.arguments import BACKLOG_RANK, QUEUES
from kinetune_core.jobs.table import Job

_REQUESTS = Histogram(
    "kinetune_request_seconds",
    "Time to answer a request.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30),
    registry=None,
)


@cache
def requests(route: str, status: int) -> Histogram:
    return _REQUESTS.labels(route, status)


def exposition(database: Database) -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
    registry.register(_Jobs(database))
    return generate_latest(registry)


class _Jobs(Collector):
    """Gauges of the queues. The workers' state is all in the database, so they need no endpoint of their own."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        try:
            gauges = self._gauges()
        except (exc.OperationalError, exc.TimeoutError):
            gauges = []
        yield GaugeMetricFamily("kinetune_database_up", "Whether the database answers.", value=bool(gauges))
        yield from gauges

    def _gauges(self) -> list[Metric]:
        counts = GaugeMetricFamily(
            "kinetune_jobs", "Jobs; failed ones are of the last hour.", labels=["queue", "state"]
        )
        waits = GaugeMetricFamily("kinetune_job_wait_seconds", "The longest wait, rollouts aside.", labels=["queue"])
        with self._database.read() as db:
            for queue in QUEUES:
                own = select(func.count()).where(Job.queue == queue)
                for state in ("queued", "running", "failed"):
                    is_recent = func.coalesce(Job.finished_at, now()) > now() - timedelta(hours=1)
                    counts.add_metric([queue, state], db.scalar(own.where(Job.state == state, is_recent)) or 0)
                waiting = own.with_only_columns(func.min(Job.created_at)).where(
                    Job.state == "queued", Job.rank < BACKLOG_RANK
                )
                waits.add_metric([queue], (now() - (db.scalar(waiting) or now())).total_seconds())
        return [counts, waits]
