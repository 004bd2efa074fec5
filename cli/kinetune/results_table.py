"""A study's results, for a terminal."""

from rich.console import Console
from rich.table import Column, Table

from kinetune_ml.evaluation.results import Results


def print_results(results: Results, title: str) -> None:
    console = Console(markup=False, highlight=False)
    table = Table(*_text("Method", "Protocol"), *_numeric("K", "People", "Accuracy", "Worst person"), title=title)
    for run in results.runs:
        each = run.scores.per_person.values()
        table.add_row(
            run.name, run.protocol, str(run.shots), str(len(each)), f"{run.scores.accuracy:.1%}", f"{min(each):.1%}"
        )
    console.print(table)
    if comparisons := results.comparisons():
        columns = *_text("Method", "Against", "Protocol"), *_numeric("K", "Points", "p")
        table = Table(*columns, title="Wilcoxon signed-rank tests, paired by person")
        for pair in comparisons:
            points = f"{100 * pair.difference:+.1f}"
            table.add_row(pair.first, pair.second, pair.protocol, str(pair.shots), points, f"{pair.p_value:.2g}")
        console.print(table)


def _text(*titles: str) -> list[Column]:
    return [Column(title, overflow="fold") for title in titles]


def _numeric(*titles: str) -> list[Column]:
    return [Column(title, justify="right") for title in titles]
