"""Predictions and uploads a second, beside another checkout's, and beside this one's without its shortcut.

python -m benchmarks.side_by_side OTHER_CHECKOUT

The three API processes take turns. Their workers are stopped first, so that no backlog takes the cores.
"""

import sys
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from benchmarks import load
from benchmarks.speed import FLOAT32, JSON, WINDOWS, as_json
from benchmarks.stage import COHORT, RATE_HZ, path_of, running, staged
from tests.support.servers import eventually, free_port

WITHOUT_SHORTCUT = """
from kinetune import main, threads
threads.limit_threads(trains=False)
from kinetune_api import app
app.BUSIEST_ROUTES = ()
main.main()
"""
LOADS = {
    "Predictions, JSON": ("predictions", as_json, JSON),
    "Predictions, float32": (f"predictions?rate_hz={RATE_HZ}", np.ndarray.tobytes, FLOAT32),
    "Durable uploads": (f"recordings?purpose=session&rate_hz={RATE_HZ}", np.ndarray.tobytes, FLOAT32),
}
TURNS, TURN_S = 30, 0.4


def patients(stage):
    """Return 200 enrolled people, each with a token."""
    people = stage.clone(stage.enrol("model"), "p", len(WINDOWS))
    stage.settle()
    for name in ("worker-train", "worker-personalise"):
        stage.deployment.processes.pop(name).stop()
    return {person: stage.client.create_token("device", cohort=COHORT, person=person)["token"] for person in people}


def requests(tokens, route, encode, media_type):
    own = zip(tokens.items(), WINDOWS, strict=True)
    return [load.post(f"{path_of(person)}/{route}", encode(rows), media_type, token) for (person, token), rows in own]


def main(checkout):
    with ExitStack() as stack:
        ours, theirs = stack.enter_context(staged()), stack.enter_context(staged(**running(checkout)))
        our_tokens, their_tokens = patients(ours), patients(theirs)
        plain = replace(ours.deployment, port=free_port(), processes={})
        plain.start(stack, "api", [sys.executable, "-c", WITHOUT_SHORTCUT, "serve", "--port", str(plain.port)])
        eventually(plain.is_ready)
        rivals = (ours.deployment, our_tokens), (theirs.deployment, their_tokens), (plain, our_tokens)
        print("| A second | This checkout | The other | Without the shortcut |")
        for name, how in LOADS.items():
            loads = [(deployment.port, requests(tokens, *how)) for deployment, tokens in rivals]
            turns = [[len(load.run(*each, TURN_S)) / TURN_S for each in loads] for _ in range(1 + TURNS)]
            rates = np.array(turns[1:])
            own, *others = np.median(rates, axis=0)
            # A ratio is taken within each turn, since the machine's own speed drifts from one to the next.
            ratios = np.median(rates[:, :1] / rates[:, 1:], axis=0)
            cells = (f"{rate:,.0f} ({ratio:.2f}x)" for rate, ratio in zip(others, ratios, strict=True))
            print(f"| {name} | {own:,.0f} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
