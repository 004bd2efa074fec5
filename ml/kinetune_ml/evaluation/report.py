"""Rendering a study as one self-contained HTML page."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping
from importlib.resources import files
from io import BytesIO
from itertools import cycle

import matplotlib
from jinja2 import Template
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from kinetune_ml.evaluation.results import Results, Run

#: Each curve's heading, and the label of its x axis.
_CURVES = {
    "shots": ("Accuracy against K", "Support windows of each activity"),
    "step": ("Accuracy against adaptation step", "Gradient steps at enrolment"),
    "epoch": ("Accuracy against training epoch", "Epoch"),
}
# Names are users' text, which must not be read as TeX.
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}


def render_report(results: Results, title: str) -> str:
    """Return the HTML page, with its charts embedded as SVG."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        charts = {"Spread over people": _box_plot(results.runs)}
        for name, (heading, x_label) in _CURVES.items():
            if lines := _lines(results.runs, name):
                charts[heading] = _line_chart(lines, x_label)
    template = Template(files(__package__).joinpath("report.html").read_text("utf-8"), autoescape=True)
    return template.render(title=title, results=results, charts=charts)


def _lines(runs: list[Run], curve: str) -> dict[str, dict[int, float]]:
    """Return each line of a curve by its label, as accuracy by x. A sweep of Ks gives one point for each run."""
    if curve == "shots" and len({run.shots for run in runs}) > 1:
        swept: dict[str, dict[int, float]] = defaultdict(dict)
        for run in runs:
            swept[f"{run.name}, {run.protocol}"][run.shots] = run.scores.accuracy
        return swept
    return {_label(run, runs): points for run in runs if (points := run.curve(curve))}


def _label(run: Run, runs: list[Run]) -> str:
    """Return a label with just enough detail to tell a run from the others."""
    protocol = f", {run.protocol}" if len({each.protocol for each in runs}) > 1 else ""
    shots = f", K = {run.shots}" if len({each.shots for each in runs}) > 1 else ""
    return run.name + protocol + shots


def _box_plot(runs: list[Run]) -> str:
    """Return a box plot of each run's accuracy over people, as a data URL."""
    figure = Figure(figsize=(9, 0.9 + 0.4 * len(runs)), layout="constrained")
    axes = figure.subplots()
    accuracies = [list(run.scores.per_person.values()) for run in runs]
    labels = [_label(run, runs) for run in runs]
    axes.boxplot(accuracies, orientation="horizontal", tick_labels=labels, showfliers=False, widths=0.6)
    for row, own in enumerate(accuracies, start=1):
        axes.plot(own, [row] * len(own), "o", color="C0", alpha=0.4, markersize=5)
    axes.invert_yaxis()
    axes.set_xlabel("Balanced accuracy of each test person")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _data_url(figure)


def _line_chart(lines: Mapping[str, Mapping[int, float]], x_label: str) -> str:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes = figure.subplots()
    for (label, points), marker in zip(lines.items(), cycle("os^DvPX")):
        axes.plot(*zip(*sorted(points.items()), strict=True), marker=marker, label=label)
    axes.set(xlabel=x_label, ylabel="Balanced accuracy")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return _data_url(figure)


def _data_url(figure: Figure) -> str:
    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
