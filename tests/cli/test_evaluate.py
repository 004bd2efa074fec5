import json
import subprocess
import sys

import numpy as np
from playwright.sync_api import sync_playwright

from tests.support.deployments import Deployment, environment
from tests.support.docs import code_blocks
from tests.support.people import movement
from tests.support.servers import program
from tests.support.ulift import save_workout

MARKUP = "<img src=x onerror=alert(1)> $x^$"


def test_a_folder_is_evaluated_as_json_and_as_a_page_that_stands_alone(tmp_path):
    for person in range(3):
        for activity, name in (("squat", "squat"), ("row", MARKUP)):
            folder = tmp_path / "data" / f"p{person}" / name
            folder.mkdir(parents=True)
            np.savetxt(folder / "1.csv", movement(activity, person, seconds=40), delimiter=",")
    arguments = "--dataset folder --path data --rate-hz 50 --method maml --method matching --folds lopo"
    more = "-o epochs=4 -o hidden=16 --json --report page.html"
    printed = json.loads(
        Deployment(tmp_path, environment()).kinetune("evaluate", *arguments.split(), *more.split()).stdout
    )
    assert (printed["accuracy"], printed["per_person"], printed["folds"]) == (1, {"p0": 1, "p1": 1, "p2": 1}, 3)
    assert len(printed["comparisons"]) == 1

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
        assert page.get_by_role("rowheader", name=MARKUP).count() == 2


def test_whole_workouts_are_scored_with_and_without_a_population(tmp_path):
    for person in ("Subject101", "Subject102"):
        for day in ("0111_0900", "0114_0900"):
            save_workout(tmp_path, person, day, ("squat", 8), ("row", 10), ("lunge", 12))
    arguments = "--dataset ulift --path . --protocol workouts --exercises 2 --json"
    printed = json.loads(Deployment(tmp_path, environment()).kinetune("evaluate", *arguments.split()).stdout)
    names = "trained", "sets", "right", "other_sets", "credited", "false_per_hour"
    assert [[run[name] for name in names] for run in printed["runs"]] == [[False, 4, 1, 2, 0, 0], [True, 4, 1, 2, 0, 0]]


def test_the_library_example_runs_as_written():
    done = subprocess.run(
        [sys.executable, "-c", code_blocks("researchers.md", "python")], capture_output=True, text=True
    )
    assert done.stdout == "['march', 'march', 'march']\n[('squat', 12)]\n12\n", done.stderr
