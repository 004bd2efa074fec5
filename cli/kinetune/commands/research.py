"""The command that compares methods on a data set, with no server."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from kinetune.commands.options import Gyroscope, HopS, MethodOptions, RateHz, WindowS, parse_pairs
from kinetune.threads import limit_threads

app = typer.Typer()


@app.command()
def evaluate(
    dataset: Annotated[str, typer.Option(metavar="NAME", help="Such as spar, mex-act, hapt or folder.")],
    path: Annotated[Path | None, typer.Option(metavar="DIR")] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Such as maml, or maml:tasks=pooled,epochs=50. Repeatable.")
    ] = None,
    protocol: Annotated[str, typer.Option(help="paper, enrolment, reworn or population; or a list.")] = "enrolment",
    shots: Annotated[str, typer.Option(help="Ks, the support windows of each activity; or a list: 1,3,5.")] = "5",
    queries: Annotated[str, typer.Option(help="Kq, the queries of each activity in training; or a list.")] = "",
    folds: Annotated[
        str | None, typer.Option(help="A number, or lopo. By default 5, or the published split under population.")
    ] = None,
    option: MethodOptions = None,
    gyroscope: Gyroscope = None,
    gravity: Annotated[bool, typer.Option(help="--no-gravity filters it out of accelerometers.")] = True,
    rate_hz: RateHz = None,
    window_s: WindowS = None,
    hop_s: HopS = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write an HTML page.")] = None,
) -> None:
    """Score methods on people that they were not trained on."""
    protocols = list(dict.fromkeys(name.strip() for name in protocol.split(",")))
    ks, kq = _numbers(shots, "--shots") or [5], _numbers(queries, "--queries")
    if not (folds in (None, "lopo") or str(folds).isdecimal()):
        raise typer.BadParameter("Expected a number, or lopo.", param_hint="--folds")
    if report and not os.access(report.parent, os.W_OK):
        raise typer.BadParameter(f"Cannot write in {report.parent}.", param_hint="--report")

    limit_threads(trains=True)
    from kinetune.progress import progress_bars
    from kinetune.results_table import print_results
    from kinetune_ml.datasets import load_dataset
    from kinetune_ml.evaluation import study
    from kinetune_ml.evaluation.folds import Fold, make_folds
    from kinetune_ml.methods import DEFAULT_METHODS

    with progress_bars() as bars:
        bar = bars.add_task(f"Reading {dataset}", total=1)
        as_published = protocols == ["population"]
        data = load_dataset(
            dataset,
            path,
            as_published=as_published,
            gyroscope=gyroscope,
            rate_hz=rate_hz,
            window_s=window_s,
            hop_s=hop_s,
        )
        population = (data if gravity else data.without_gravity()).population()
        if as_published and data.published and folds is None:
            chosen = [Fold.testing(data.published.test_people, population)]
        else:
            chosen = make_folds(
                population, len(population) if folds == "lopo" else int(folds or min(5, len(population)))
            )
        names = dict.fromkeys(method or [DEFAULT_METHODS[data.layout.sensor.kind]])
        results = study.evaluate(
            population,
            [study.Entrant.parse(name, **parse_pairs(option)) for name in names],
            protocols,
            folds=chosen,
            shots=ks,
            queries=kq,
            seed=seed,
            curves=report is not None,
            progress=lambda label, done: bars.update(bar, description=label, completed=done),
        )
        bars.update(bar, completed=1)
    if as_json:
        typer.echo(json.dumps({"dataset": dataset} | results.to_json()))
    else:
        print_results(results, dataset)
    if report:
        from kinetune_ml.evaluation.report import render_report

        report.write_text(render_report(results, dataset), encoding="utf-8")


def _numbers(text: str, option: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",") if part]
    except ValueError:
        raise typer.BadParameter("Expected whole numbers with commas between them.", param_hint=option) from None
