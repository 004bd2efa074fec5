"""What commands do on the database itself, with no service running."""

from kinetune_core.access import tokens
from kinetune_core.access.caller import OPERATOR
from kinetune_core.access.schemas import TokenCreate
from kinetune_core.db import schema_version
from kinetune_core.db.database import Database
from kinetune_core.db.engines import SQLITE_FILE
from kinetune_core.logs import configure_logging
from kinetune_core.settings import Settings


def open_database(*, must_exist: bool = False) -> Database:
    """Return the configured database, with its schema checked or, if it is embedded, migrated.

    With `must_exist`, a command that is run in the wrong folder says so, and leaves no empty database there.
    """
    settings = Settings()
    if must_exist and not settings.database_url and not (settings.data_dir / SQLITE_FILE).exists():
        raise FileNotFoundError(
            f"There is no database in {settings.data_dir.resolve()}. Run this in the folder where the service runs, "
            "or set KINETUNE_DATA_DIR or KINETUNE_DATABASE_URL. Commands with --url can call the service itself."
        )
    configure_logging(settings)
    database = Database(settings)
    schema_version.prepare(database)
    return database


def new_token(request: TokenCreate, kind: str = "bearer") -> str:
    with open_database(must_exist=kind == "code").write() as db:
        return tokens.create(db, OPERATOR, request, kind).token


def sign_in_link(request: TokenCreate, port: int) -> str:
    address = Settings().public_url or f"http://127.0.0.1:{port}"
    return f"{address.rstrip('/')}/console/#code={new_token(request, 'code')}"
