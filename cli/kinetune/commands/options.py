"""Options that several commands share."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from kinetune.client import Client

CohortId = Annotated[str, typer.Option("--cohort", metavar="ID")]
Url = Annotated[
    str | None,
    typer.Option(envvar="KINETUNE_URL", help="A running service. Without it, this machine's database is used."),
]
Token = Annotated[str | None, typer.Option(envvar="KINETUNE_TOKEN", help="The token for --url.")]
MethodOptions = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="A hyper-parameter. Repeatable."),
]
Gyroscope = Annotated[
    bool | None, typer.Option(help="Whether to read gyroscopes. The default depends on the data set.")
]
RateHz = Annotated[float | None, typer.Option(help="The rate of a folder's files that have no times.")]
WindowS = Annotated[float | None, typer.Option(help="In place of the data set's usual window.")]
HopS = Annotated[float | None, typer.Option(help="In place of the data set's usual hop.")]


def parse_pairs(pairs: list[str] | None) -> dict[str, Any]:
    """Parse `NAME=VALUE` pairs into a dictionary. Values stay text, for the method's options to convert."""
    parsed = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise typer.BadParameter(f"Expected NAME=VALUE, got {pair!r}.")
        parsed[name.strip().replace("-", "_")] = value.strip()
    return parsed


def connect(url: str | None, token: str | None, *, only_uploads: bool = False) -> "AbstractContextManager[Client]":
    """Return a client of the service at `url` or, with none, of a private API on this machine's database.

    A command that `only_uploads` starts no workers, and may create the database.
    """
    if url is None:
        from kinetune.stack import local_client

        return local_client(run_jobs=not only_uploads, must_exist=not only_uploads)
    if token is None:
        raise typer.BadParameter("--url needs --token, or KINETUNE_TOKEN.")
    from kinetune.client import Client

    return Client(url, token)
