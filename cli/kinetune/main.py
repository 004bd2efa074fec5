"""The `kinetune` command. Commands import what they need when they run, so that `--help` is quick."""

import sys

import typer

from kinetune.commands import demo, operate, patients, research, training

app = typer.Typer(
    help="Personalised human activity recognition.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Typer's own tracebacks can show local variables, which hold samples and tokens.
    pretty_exceptions_enable=False,
)
for commands in (demo, operate, patients, training, research):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app()
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        sys.exit(f"Error: {message}")


def _explain(error: Exception) -> str | None:
    """Return a one-line message for an error that the user can fix, or `None` for any other."""
    from pydantic import ValidationError
    from sqlalchemy.exc import ArgumentError, OperationalError

    from kinetune.connection import KinetuneError
    from kinetune_core.errors import Problem
    from kinetune_ml.errors import InputError, describe_invalid

    match error:
        case KinetuneError() | Problem() | InputError() | OSError():
            return str(error)
        case ValidationError():
            return describe_invalid(error.errors())
        case OperationalError():
            return f"The database did not answer: {error.orig}"
        case ArgumentError():
            return "KINETUNE_DATABASE_URL must look like postgresql://user:password@host/database"
    return None
