"""Bringing a database to the schema that this code expects."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError

from kinetune_core.db.database import Database
from kinetune_core.db.statements import take_lock
from kinetune_core.errors import Unavailable


def alembic_config() -> Config:
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "migrations", package.parents[1] / "migrations"
    config = Config()
    location = in_wheel if in_wheel.exists() else in_checkout
    config.set_main_option("script_location", str(location).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """Upgrade in one transaction. Processes that start together take turns."""
    config = alembic_config()
    with database.write() as db:
        take_lock(db, "migrations")
        config.attributes["connection"] = db.connection()
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Unavailable("not_migrated", f"A newer Kinetune may have written this database: {error}") from error


def prepare(database: Database) -> None:
    """Migrate an embedded database. A shared one is only checked: when to migrate it is for ops to say."""
    with database.engine.connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
    if found == ScriptDirectory.from_config(alembic_config()).get_current_head():
        return
    if not database.is_embedded:
        raise Unavailable("not_migrated", "The database's schema is not this version's. Run: kinetune migrate")
    migrate(database)
