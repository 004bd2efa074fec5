"""Every method on the first paper's MEx and selfBACK sets, in 5 folds, as a Markdown table.

    python -m benchmarks.methods_table DATA_DIR RESULTS_DIR [SET ...]

It takes an hour or two. Each method's result on each set is kept in RESULTS_DIR, so a run can be resumed.
"""

import json
import sys
from functools import cache
from pathlib import Path

from kinetune_ml.datasets import load_dataset
from kinetune_ml.evaluation.results import signed_rank_p
from kinetune_ml.evaluation.study import evaluate
from kinetune_ml.methods import method_named

SETS = ("mex-act", "mex-acw", "mex-pm", "mex-dc", "selfback-thigh", "selfback-wrist")
PROTOCOLS = ("paper", "enrolment")
METHODS = (
    "maml",
    "maml:tasks=pooled",
    "relation",
    "relation:tasks=pooled",
    "matching",
    "matching:tasks=pooled",
    "supervised",
    "dtw",
    "features",
    "ridge",
)


@cache
def population(name, data):
    return load_dataset(name, data).population()


def result(name, method, data, kept):
    file = kept / f"{name} {method}.json".replace(":", " ")
    if not file.exists():
        if population(name, data).layout.sensor.kind not in method_named(method.partition(":")[0]).sensors:
            return None
        print(name, method, file=sys.stderr, flush=True)
        runs = evaluate(population(name, data), [method], PROTOCOLS).to_json()["runs"]
        file.write_text(json.dumps({run["protocol"]: run for run in runs}))
    return json.loads(file.read_text())


def cell(results, method, protocol):
    """The accuracy, marked where the same method with personal tasks is significantly better or worse."""
    if results[method] is None:
        return ""
    run, personal = results[method][protocol], results[method.partition(":")[0]][protocol]
    mark = ""
    if signed_rank_p(run["per_person"], personal["per_person"]) < 0.05:
        mark = " ▼" if run["accuracy"] < personal["accuracy"] else " ▲"
    return f"{100 * run['accuracy']:.1f}{mark}"


def main(data, kept, *sets):
    Path(kept).mkdir(exist_ok=True)
    results = {name: {method: result(name, method, data, Path(kept)) for method in METHODS} for name in sets or SETS}
    print(f"| Protocol | Method | {' | '.join(results)} |\n{'|---' * (len(results) + 2)}|")
    for protocol in PROTOCOLS:
        for method in METHODS:
            cells = " | ".join(cell(own, method, protocol) for own in results.values())
            print(f"| `{protocol}` | `{method}` | {cells} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
