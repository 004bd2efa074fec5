"""Logs on standard error: JSON lines, or plain text on a terminal."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

from kinetune_core.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
job_id: ContextVar[str | None] = ContextVar("job_id", default=None)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id.get(),
            "job_id": job_id.get(),
            "exception": record.exc_info and self.formatException(record.exc_info),
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def configure_logging(settings: Settings) -> None:
    """Set up logging: libraries at WARNING, and Kinetune at `log_level`, by default INFO or, on a terminal, WARNING."""
    handler = logging.StreamHandler()
    is_terminal = sys.stderr.isatty()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s") if is_terminal else _JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for package in ("kinetune", "kinetune_api", "kinetune_core", "kinetune_worker"):
        logging.getLogger(package).setLevel(settings.log_level or ("WARNING" if is_terminal else "INFO"))
    # Replaying removals after a restore rests on these lines.
    logging.getLogger("kinetune_core.audit.removals").setLevel("INFO")
