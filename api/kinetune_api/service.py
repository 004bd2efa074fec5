"""What one API process holds for as long as it runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from anyio import CapacityLimiter
from fastapi import Request
from sqlalchemy.exc import OperationalError

from kinetune_api.rates import RateLimiter
from kinetune_core.audit.service import ReadBuffer
from kinetune_core.db.database import Database
from kinetune_core.jobs.broker import JobSender, make_celery
from kinetune_core.periodic import every
from kinetune_core.settings import Settings
from kinetune_core.workflows.backend import Backend
from kinetune_core.workflows.ingest import Ingest

_AUDIT_FLUSH_S = 2


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._job_sender = JobSender(make_celery(settings))
        self.database = Database(settings, self._job_sender)
        self.backend = Backend(self.database, settings.cache_mb)
        self.ingest = Ingest(self.backend)
        self.audited_reads = ReadBuffer(self.database)
        self.rate_limiter = RateLimiter(settings)
        # Parsing takes several times a body's size in memory, so only a few bodies are parsed at once.
        self.reader_threads = CapacityLimiter(4)
        self.reader_processes = CapacityLimiter(1)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the background threads until the block ends, and then close the database's connections."""
        with self._job_sender.running(), self.backend.running(), every(_AUDIT_FLUSH_S, self.audited_reads.flush):
            yield
        with suppress(OperationalError):
            self.audited_reads.flush()
        self.database.engine.dispose()

    @staticmethod
    def of(request: Request) -> "Service":
        return request.app.state.service
