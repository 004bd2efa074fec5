"""Commands that run the service and look after its database."""

import sys
from typing import Annotated, Literal

import typer

from kinetune.threads import limit_threads

app = typer.Typer()
token_app = typer.Typer(help="Make tokens.", no_args_is_help=True)
app.add_typer(token_app, name="token")
removals_app = typer.Typer(help="Keep what was removed gone after a restore.", no_args_is_help=True)
app.add_typer(removals_app, name="removals")


@app.command()
def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="API processes.")] = 1,
) -> None:
    """Run the API, and without KINETUNE_BROKER_URL its workers too."""
    limit_threads(trains=False)
    from kinetune import stack

    stack.serve(host, port, workers)


@app.command()
def worker(
    queue: Annotated[Literal["train", "personalise"] | None, typer.Option(help="By default, both.")] = None,
    child: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run jobs: training, personalising and analysis."""
    limit_threads(trains=queue != "personalise")
    from kinetune import child_workers

    if child:
        child_workers.exit_with_parent()

    from kinetune_core.jobs.arguments import QUEUES
    from kinetune_core.settings import Settings
    from kinetune_worker.main import run_worker

    sys.exit(run_worker(Settings(), [queue] if queue else QUEUES))


@app.command()
def migrate() -> None:
    """Bring the database to this version's schema."""
    from kinetune_core.db import schema_version
    from kinetune_core.db.database import Database
    from kinetune_core.settings import Settings

    schema_version.migrate(Database(Settings()))
    typer.echo("The database is up to date.")


@token_app.command("create")
def create_token(
    role: Annotated[Literal["ops", "clinician", "device", "metrics"], typer.Option()],
    cohort: Annotated[list[str] | None, typer.Option(help="A device's cohort; or, repeated, a clinician's.")] = None,
    person: Annotated[str | None, typer.Option(help="A device's person.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who will hold the token.")] = None,
    days: Annotated[int | None, typer.Option(min=1, help="Until it expires. By default, it does not.")] = None,
) -> None:
    """Print a new token. It is shown only this once."""
    from kinetune.database import new_token
    from kinetune_core.access.schemas import TokenCreate

    scope = {"cohort": cohort[0]} if role == "device" and cohort and len(cohort) == 1 else {"cohorts": cohort}
    expires_in_s = 86_400 * days if days else None
    fields = {"role": role, "person": person, "owner": owner, "expires_in_s": expires_in_s, **scope}
    typer.echo(new_token(TokenCreate.model_validate(fields)))


@app.command("sign-in")
def sign_in(
    cohort: Annotated[
        list[str] | None, typer.Option(help="Sign in as a clinician of these. By default, as ops.")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Who will use it, for the audit log.")] = None,
    port: Annotated[int, typer.Option(help="The service's, unless KINETUNE_PUBLIC_URL is set.")] = 8000,
) -> None:
    """Print a link to the console. It works once, within 15 minutes."""
    from kinetune.database import sign_in_link
    from kinetune_core.access.schemas import TokenCreate

    typer.echo(sign_in_link(TokenCreate(role="clinician" if cohort else "ops", cohorts=cohort, owner=owner), port))


@app.command("copy-database")
def copy_database(
    target: Annotated[str, typer.Argument(help="An empty database: postgresql://... or sqlite:///FILE.")],
) -> None:
    """Copy the whole database as it is now: to back it up, or to move between SQLite and PostgreSQL."""
    from kinetune.database import open_database
    from kinetune_core import copying
    from kinetune_core.db.database import Database
    from kinetune_core.settings import Settings

    source = open_database(must_exist=True)
    target_settings = Settings.model_validate({"database_url": target})
    rows = copying.copy_database(source, Database(target_settings))
    typer.echo(f"Copied {rows:,} rows.")


@removals_app.command("list")
def list_removals() -> None:
    """Print every removal, by random ids that name no one."""
    from kinetune.database import open_database
    from kinetune_core.audit import removals

    with open_database(must_exist=True).read() as db:
        sys.stdout.writelines(f"{line}\n" for line in removals.lines(db))


@removals_app.command("replay")
def replay_removals(
    files: Annotated[list[typer.FileText], typer.Argument(errors="replace", help="From `removals list`, or logs.")],
) -> None:
    """After a restore, remove again what the backup brought back."""
    from kinetune.database import open_database
    from kinetune_core.workflows.backend import Backend
    from kinetune_core.workflows.replay import replay

    database = open_database(must_exist=True)
    done = replay(Backend(database), (line for file in files for line in file))
    typer.echo(f"Removals found in the files: {done['read']}. Database: {database.engine.url.database}.")
    typer.echo(f"People erased: {done['erased']}. Consents withdrawn: {done['unshared']}.")
    typer.echo(f"Recordings deleted: {done['deleted']}. Corrections undone: {done['undone']}.")
    typer.echo(f"Tokens revoked: {done['revoked']}.")
