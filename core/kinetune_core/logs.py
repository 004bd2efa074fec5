import logging

from kinetune_core.settings import Settings


def configure_logging(settings: Settings) -> None:
    """Log to standard error. Libraries speak only when something is wrong."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for package in ("kinetune", "kinetune_api", "kinetune_core", "kinetune_worker"):
        logging.getLogger(package).setLevel(settings.log_level)
