"""What commands do on the database itself, with no service running."""

from kinetune_core import schema_version
from kinetune_core.database import Database
from kinetune_core.logs import configure_logging
from kinetune_core.settings import Settings
from kinetune_core.tokens import service as tokens
from kinetune_core.tokens.caller import OPERATOR
from kinetune_core.tokens.schemas import TokenCreate


def open_database() -> Database:
    settings = Settings()
    configure_logging(settings)
    database = Database(settings)
    schema_version.prepare(database)
    return database


def new_token(request: TokenCreate, kind: str = "bearer") -> str:
    with open_database().write() as db:
        return tokens.create(db, OPERATOR, request, kind).token


def sign_in_link(request: TokenCreate, port: int) -> str:
    address = Settings().public_url or f"http://127.0.0.1:{port}"
    return f"{address.rstrip('/')}/console/#code={new_token(request, 'code')}"
