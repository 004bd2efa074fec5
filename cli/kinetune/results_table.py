"""A study's results, for a terminal."""

from rich.console import Console
from rich.table import Column, Table

from kinetune_ml.evaluation.results import Results
from kinetune_ml.evaluation.set_study import SetRun

#: Each figure of a run on sets: its name in JSON, its title, and its format.
_SET_FIGURES = (
    ("sets", "Prescribed sets", "d"),
    ("found", "Found", ".1%"),
    ("right", "Found, and counted to within one", ".1%"),
    ("exact", "Found, and counted exactly", ".1%"),
    ("found_or_unsure", "Found or unsure", ".1%"),
    ("other_sets", "Sets of other exercises", "d"),
    ("credited", "Credited", ".1%"),
    ("false_per_hour", "False sets in an hour of rest", ".1f"),
    ("median_unsure", "Unsure sets in the median session", "g"),
    ("calibration_error", "Calibration error", ".3f"),
)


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


def print_set_results(runs: list[SetRun], title: str) -> None:
    names = (f"{run.name}, {'trained' if run.is_trained else 'no population'}" for run in runs)
    table = Table(*_text(""), *_numeric(*names), title=title)
    summaries = [run.scores.summary() for run in runs]
    for name, words, spec in _SET_FIGURES:
        if any(each[name] is not None for each in summaries):
            table.add_row(words, *("" if each[name] is None else format(each[name], spec) for each in summaries))
    Console(markup=False, highlight=False).print(table)


def _text(*titles: str) -> list[Column]:
    return [Column(title, overflow="fold") for title in titles]


def _numeric(*titles: str) -> list[Column]:
    return [Column(title, justify="right") for title in titles]
