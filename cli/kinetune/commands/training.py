"""Commands that fill a cohort and train it."""

from typing import Annotated, Literal

import typer

from kinetune.commands.options import CohortId, MethodOptions, Token, Url, connect, parse_pairs

app = typer.Typer()


@app.command()
def train(
    cohort: CohortId,
    method: Annotated[str | None, typer.Option(help="The default depends on the cohort's sensor.")] = None,
    promote: Literal["if_better", "always", "never"] = "if_better",
    option: MethodOptions = None,
    seed: int = 0,
    url: Url = None,
    token: Token = None,
) -> None:
    """Train a new model version, and wait for it."""
    from kinetune import population

    request = {"method": method, "promote": promote, "options": parse_pairs(option), "seed": seed}
    with connect(url, token) as client:
        result = population.train(client, cohort, **request)
    typer.echo(population.describe_training(result))
