"""Commands that fill a cohort and train it."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kinetune.commands.options import (
    CohortId,
    Gyroscope,
    HopS,
    MethodOptions,
    RateHz,
    Token,
    Url,
    WindowS,
    connect,
    parse_pairs,
)

app = typer.Typer()


@app.command("import")
def import_dataset(
    dataset: Annotated[str, typer.Argument(help="Such as spar, mex-act, hapt or folder.")],
    cohort: CohortId,
    path: Annotated[Path | None, typer.Argument()] = None,
    gyroscope: Gyroscope = None,
    rate_hz: RateHz = None,
    window_s: WindowS = None,
    hop_s: HopS = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Load a data set into a cohort, as training recordings. Running it again adds only what is new."""
    from kinetune import population
    from kinetune_ml.datasets import load_dataset

    data = load_dataset(dataset, path, gyroscope=gyroscope, rate_hz=rate_hz, window_s=window_s, hop_s=hop_s)
    with connect(url, token, only_uploads=True) as client:
        data = population.ensure_cohort(client, cohort, data)
        population.upload(client, cohort, data.recordings, "training")
    people = {recording.person for recording in data.recordings}
    typer.echo(f"Cohort {cohort!r} has the {len(data.recordings)} recordings of {len(people)} people.")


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
