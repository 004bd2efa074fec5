"""Commands that run the service and look after its database."""

import sys
from typing import Annotated, Literal

import typer

app = typer.Typer()
token_app = typer.Typer(help="Make tokens.", no_args_is_help=True)
app.add_typer(token_app, name="token")


@app.command()
def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="API processes.")] = 1,
) -> None:
    """Run the API, and without KINETUNE_BROKER_URL its workers too."""
    from kinetune import stack

    stack.serve(host, port, workers)


@app.command()
def worker(
    queue: Annotated[Literal["train", "personalise"] | None, typer.Option(help="By default, both.")] = None,
    child: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run jobs: training, personalising and analysis."""
    from kinetune import child_workers

    if child:
        child_workers.exit_with_parent()

    from kinetune_core.jobs.schemas import QUEUES
    from kinetune_core.settings import Settings
    from kinetune_worker.main import run_worker

    sys.exit(run_worker(Settings(), [queue] if queue else QUEUES))


@app.command()
def migrate() -> None:
    """Bring the database to this version's schema."""
    from kinetune_core import schema_version
    from kinetune_core.database import Database
    from kinetune_core.settings import Settings

    schema_version.migrate(Database(Settings()))
    typer.echo("The database is up to date.")


@token_app.command("create")
def create_token(
    role: Annotated[Literal["ops", "clinician", "device"], typer.Option()],
    cohort: Annotated[list[str] | None, typer.Option(help="A device's cohort; or, repeated, a clinician's.")] = None,
    person: Annotated[str | None, typer.Option(help="A device's person.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who will hold the token.")] = None,
) -> None:
    """Print a new token. It is shown only this once."""
    from kinetune_core import schema_version
    from kinetune_core.database import Database
    from kinetune_core.settings import Settings
    from kinetune_core.tokens import service as tokens
    from kinetune_core.tokens.caller import OPERATOR
    from kinetune_core.tokens.schemas import TokenCreate

    scope = {"cohort": cohort[0]} if role == "device" and cohort and len(cohort) == 1 else {"cohorts": cohort}
    request = TokenCreate.model_validate({"role": role, "person": person, "owner": owner, **scope})
    database = Database(Settings())
    schema_version.prepare(database)
    with database.write() as db:
        made = tokens.create(db, OPERATOR, request)
    typer.echo(made.token)
