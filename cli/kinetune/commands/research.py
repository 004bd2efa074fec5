"""The command that compares methods on a data set, with no server."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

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
    protocol: Annotated[
        str,
        typer.Option(
            help="For windows: paper, enrolment, reworn or population; or a list. For sets: workouts or programme."
        ),
    ] = "enrolment",
    shots: Annotated[str, typer.Option(help="Ks, the support windows of each activity; or a list: 1,3,5.")] = "5",
    queries: Annotated[str, typer.Option(help="Kq, the queries of each activity in training; or a list.")] = "",
    folds: Annotated[
        str | None, typer.Option(help="A number, or lopo. By default 5, or the published split under population.")
    ] = None,
    exercises: Annotated[
        int | None, typer.Option(min=1, help="How many are enrolled: 5 in workouts, and 3 in programme.")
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
    shot_counts = _numbers(shots, "--shots") or [5]
    query_counts = _numbers(queries, "--queries")
    if not (folds in (None, "lopo") or str(folds).isdecimal()):
        raise typer.BadParameter("Expected a number, or lopo.", param_hint="--folds")
    if report and not os.access(report.parent, os.W_OK):
        raise typer.BadParameter(f"Cannot write in {report.parent}.", param_hint="--report")

    limit_threads(trains=True)
    from kinetune.progress import progress_bars
    from kinetune.results_table import print_results
    from kinetune_ml.datasets import load_dataset
    from kinetune_ml.evaluation import study
    from kinetune_ml.evaluation.set_protocols import SET_PROTOCOLS
    from kinetune_ml.methods import DEFAULT_METHODS
    from kinetune_ml.methods.validation.folds import Fold, make_folds

    if set(protocols) & set(SET_PROTOCOLS):
        window_only_options = {
            "--report": report,
            "--folds": folds,
            "--queries": query_counts,
            "--shots": shot_counts != [5],
            "--no-gravity": not gravity,
        }
        if len(protocols) > 1 or any(window_only_options.values()):
            given = next((name for name, value in window_only_options.items() if value), "another protocol")
            raise typer.BadParameter(f"workouts and programme do not go with {given}.", param_hint="--protocol")
        reading = {"gyroscope": gyroscope, "rate_hz": rate_hz, "window_s": window_s, "hop_s": hop_s}
        _evaluate_sets(dataset, path, reading, protocols[0], method, parse_pairs(option), exercises, seed, as_json)
        return
    if exercises:
        raise typer.BadParameter("It is for the protocols workouts and programme.", param_hint="--exercises")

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
            chosen_folds = [Fold.testing(data.published.test_people, population)]
        else:
            fold_count = len(population) if folds == "lopo" else int(folds or min(5, len(population)))
            chosen_folds = make_folds(population, fold_count)
        names = dict.fromkeys(method or [DEFAULT_METHODS[data.layout.sensor.kind]])
        results = study.evaluate(
            population,
            [study.Entrant.parse(name, **parse_pairs(option)) for name in names],
            protocols,
            folds=chosen_folds,
            shots=shot_counts,
            queries=query_counts,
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


def _evaluate_sets(
    dataset: str,
    path: Path | None,
    reading: dict[str, Any],
    protocol: str,
    methods: list[str] | None,
    options: dict[str, Any],
    exercises: int | None,
    seed: int,
    as_json: bool,
) -> None:
    from kinetune.progress import progress_bars
    from kinetune.results_table import print_set_results
    from kinetune_ml.datasets import load_dataset, load_sessions
    from kinetune_ml.evaluation.set_study import evaluate_sets
    from kinetune_ml.evaluation.study import Entrant
    from kinetune_ml.methods import DEFAULT_METHODS

    if protocol == "workouts" and any(value is not None for value in reading.values()):
        raise typer.BadParameter("workouts reads a data set's own accelerometer and windows.", param_hint="--protocol")
    with progress_bars() as bars:
        bar = bars.add_task(f"Reading {dataset}", total=1)
        data = load_sessions(dataset, path) if protocol == "workouts" else load_dataset(dataset, path, **reading)
        names = dict.fromkeys(methods or [DEFAULT_METHODS[data.layout.sensor.kind]])
        runs = evaluate_sets(
            data,
            [Entrant.parse(name, **options) for name in names],
            exercises=exercises,
            seed=seed,
            progress=lambda label, done: bars.update(bar, description=label, completed=done),
        )
        bars.update(bar, completed=1)
    if as_json:
        typer.echo(json.dumps({"dataset": dataset, "protocol": protocol, "runs": [run.to_json() for run in runs]}))
    else:
        print_set_results(runs, f"{dataset}, {protocol}")


def _numbers(text: str, option: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",") if part]
    except ValueError:
        raise typer.BadParameter("Expected whole numbers with commas between them.", param_hint=option) from None
