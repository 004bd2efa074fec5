"""Every feature's speed, through HTTP, the command and the library, on PostgreSQL and Redis with tokens checked.

python -m benchmarks.speed [PART ...]
"""

import sys
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import httpx
import msgspec
import numpy as np
import polars as pl
import psutil
from playwright.sync_api import sync_playwright
from sqlalchemy import text

import kinetune_ml as ml
from benchmarks import load
from benchmarks.stage import COHORT, RATE_HZ, path_of, seconds, staged, support_of
from benchmarks.timing import show_machine
from kinetune_ml.reading import read_signal
from tests.support import deployments
from tests.support.people import ACTIVITIES, made_up_population, movement
from tests.support.servers import eventually, free_port, program

JSON, FLOAT32 = "application/json", "application/octet-stream"
WINDOWS = [movement(ACTIVITIES[number % 7], 99, 5, RATE_HZ, take=number + 1) for number in range(200)]


def report(what, value):
    print(f"| {what} | {value} |", flush=True)


def session(minutes):
    """Sets of 30 s, with 15 s of rest after each."""
    rest = np.random.default_rng(0).normal([0, 0, 1], 0.005, (15 * RATE_HZ, 3))
    sets = (movement(ACTIVITIES[number % 7], 99, 30, RATE_HZ, take=number + 1) for number in range(int(minutes / 0.75)))
    return np.concatenate([part for each in sets for part in (each, rest)])


def as_csv(rows):
    dates = np.datetime64("2026-03-14T09:30:00", "ms") + 10 * np.arange(len(rows))
    return pl.DataFrame({"time": dates, **dict(zip("xyz", rows.T, strict=True))}).write_csv(float_precision=6).encode()


def as_json(rows):
    return msgspec.json.encode({"samples": rows.astype(float).round(6).tolist(), "rate_hz": RATE_HZ, "units": "g"})


def serving(stage):
    people, port = stage.clone("model", "served", 200), free_port()
    tokens = [stage.client.create_token("device", cohort=COHORT, person=each)["token"] for each in people]

    def requests(route, encode, media_type):
        own = zip(people, WINDOWS, tokens, strict=True)
        return [load.post(f"{path_of(person)}/{route}", encode(rows), media_type, token) for person, rows, token in own]

    def rates(*rivals):
        """They take turns, after one turn each to warm up."""
        turns = [[len(load.run(*rival, 2)) / 2 for rival in rivals] for _ in range(4)]
        return np.median(turns[1:], axis=0)

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}")

    with ExitStack() as stack:
        command = ["uvicorn", "benchmarks.plain_service:app", "--port", str(port), "--no-access-log"]
        stage.deployment.start(stack, "plain", [*command, "--app-dir", str(deployments.ROOT)])
        stack.callback(stage.deployment.processes.pop, "plain")
        eventually(is_up)
        forms = {"JSON": requests("predictions", as_json, JSON)}
        forms["float32"] = requests(f"predictions?rate_hz={RATE_HZ}", np.ndarray.tobytes, FLOAT32)
        plain = [load.post("/predict", as_json(rows), JSON) for rows in WINDOWS]
        baseline, *ours = rates((port, plain), *((stage.deployment.port, each) for each in forms.values()))
        report("Predictions, plain FastAPI and torch", f"{baseline:.0f} a second")
        for (name, each), rate in zip(forms.items(), ours, strict=True):
            p99_ms = 1000 * np.quantile(load.run(stage.deployment.port, each, 6, per_second=rate / 2), 0.99)
            report(
                f"Predictions, {name}",
                f"{rate:.0f} a second, {rate / baseline:.1f}x; at half that, p99 is {p99_ms:.1f} ms",
            )

        plain = [load.post("/insert", rows.tobytes(), FLOAT32) for rows in WINDOWS]
        uploads = requests(f"recordings?purpose=session&rate_hz={RATE_HZ}", np.ndarray.tobytes, FLOAT32)
        # The baseline goes first: afterwards the workers are busy with what was uploaded.
        [baseline], [rate] = rates((port, plain)), rates((stage.deployment.port, uploads))
        report(
            "Durable uploads of a window", f"{rate:.0f} a second, {rate / baseline:.2f}x a bare insert's {baseline:.0f}"
        )
        backlog = stage.unfinished_jobs()
        time.sleep(4)
        report("Analyses of those, by one worker", f"{(backlog - stage.unfinished_jobs()) / 4:.0f} a second")
    with stage.database.write() as db:
        db.execute(text("DELETE FROM people WHERE id LIKE 'served%'"))


def sessions(stage):
    def stored_bytes():
        with stage.database.read() as db:
            return db.scalar(text("SELECT pg_database_size(current_database())"))

    def analysed(body):
        url = f"{path_of('model')}/recordings"
        stored = (
            stage.http.post(f"{url}?purpose=session", content=body, headers={"Content-Type": "text/csv"})
            .raise_for_status()
            .json()
        )
        while stage.http.get(f"{url}/{stored['id']}/analysis?windows=false").json()["state"] == "pending":
            time.sleep(0.03)
        ids.append(stored["id"])

    ids = []
    for minutes in (3, 60, 480):
        rows, before = session(minutes), stored_bytes()
        report(f"{minutes} min of CSV, from upload to analysis", f"{seconds(analysed, as_csv(rows)):.2f} s")
        if minutes == 60:
            report("Its storage, with its analysis", f"{(stored_bytes() - before) / (4 * rows.size):.2f}x raw float32")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(f"{stage.deployment.url}/console/#code={stage.deployment.token}")
        page.wait_for_selector("table")
        address = f"{stage.deployment.url}/console/#{path_of('model')[3:]}/recordings/{ids[-1]}"
        opening_s = seconds(lambda: (page.goto(address), page.wait_for_selector(".plot svg")))
        report("Its page, with the signal drawn, in Chromium", f"{opening_s:.2f} s")


def enrolments(stage):
    job = stage.client.start_training(COHORT, method="maml", promote="never", options={"epochs": 99_999})["id"]
    eventually(lambda: stage.client.request("GET", f"/v1/jobs/{job}")["progress"] > 0)
    waits = []
    for number in range(20):
        stage.client.create_person(COHORT, person := f"new{number}")
        for activity, samples in support_of(number).items():
            stage.client.upload(COHORT, person, samples, purpose="support", activity=activity, rate_hz=RATE_HZ)
        waits.append(seconds(stage.client.wait_for_enrolment, COHORT, person))
    stage.client.request("POST", f"/v1/jobs/{job}/cancellation")
    report("From the last support upload to ready, during a training", f"{np.quantile(waits, 0.95):.2f} s at p95")


def lists(stage):
    person, today, rows = stage.enrol("regular"), datetime.now(UTC), session(1.5)
    for activity in ACTIVITIES[:4]:
        stage.client.prescribe(
            COHORT, person, activity, sets=1, repetitions=9, starts_on=(today - timedelta(90)).date()
        )
    for days in range(1, 21):
        last = stage.client.upload(COHORT, person, rows, rate_hz=RATE_HZ, started_at=today - timedelta(days))["id"]
    stage.settle()
    paths = {name: f"{path_of(person)}/{name}" for name in ("recordings", "adherence", "enrolment")}
    paths |= {"analysis": f"{path_of(person)}/recordings/{last}/analysis", "people": path_of("")[:-1]}
    paths |= {"the patient list": f"/v1/cohorts/{COHORT}/standings"}
    stage.clone(person, "few", 100, with_recordings=True)
    stage.clone(person, "idle", 900)
    before = {name: stage.get_ms(path) for name, path in paths.items()}
    with stage.database.write() as db:
        db.execute(text("DELETE FROM people WHERE id LIKE 'idle%'"))
    stage.clone(person, "many", 900, with_recordings=True)
    for name, path in paths.items():
        report(
            f"GET {name}, for 1,000 people with 2,700 and then 27,000 recordings",
            f"{before[name]:.1f} ms, {stage.get_ms(path):.1f} ms",
        )


def cache(stage):
    people, api = stage.clone("model", "crowd", 10_000), psutil.Process(stage.deployment.processes["api"].pid)
    route, token = f"predictions?rate_hz={RATE_HZ}", stage.deployment.token
    requests = [load.post(f"{path_of(each)}/{route}", WINDOWS[0].tobytes(), FLOAT32, token) for each in people]
    before, latencies = api.memory_info().rss, []
    while len(latencies) < len(people):
        latencies += load.run(stage.deployment.port, requests[len(latencies) :], 2, connections=1)
    median_ms, p99_ms = 1000 * np.quantile(latencies[: len(people)], [0.5, 0.99])
    report("A cache miss, among 10,000 people", f"{median_ms:.1f} ms; p99 {p99_ms:.1f} ms")
    report("The API's growth over those, with a cache of 512 MB", f"{(api.memory_info().rss - before) / 2**20:.0f} MB")


def commands(stage):
    deployment = stage.deployment
    report("kinetune --help", f"{min(seconds(deployment.kinetune, '--help') for _ in range(5)):.2f} s")
    for minutes in (1, 60):
        (file := deployment.folder / "file.csv").write_bytes(as_csv(session(minutes)))
        who = ("--cohort", COHORT, "--person", "model", "--url", deployment.url, "--token", deployment.token)
        report(f"kinetune predict, {minutes} min", f"{seconds(deployment.kinetune, 'predict', file, *who):.2f} s")
    (api := deployment.processes["api"]).stop()
    report("A restart of serve", f"{seconds(lambda: (api.start(), eventually(deployment.is_ready))):.1f} s")
    with deployments.embedded(deployment.folder) as embedded:
        (api := embedded.processes["api"]).stop()
        report("The same, embedded", f"{seconds(lambda: (api.start(), eventually(embedded.is_ready))):.1f} s")


def client(stage):
    def analysed(rows):
        stored = stage.client.upload(COHORT, "model", rows, rate_hz=RATE_HZ)
        stage.client.wait_for_analysis(COHORT, "model", stored["id"])

    for minutes in (1, 60):
        rows = session(minutes)
        calls = {
            "predict": partial(stage.client.predict, COHORT, "model", rate_hz=RATE_HZ),
            "upload and analysis": analysed,
        }
        for name, call in calls.items():
            report(f"Client: {name}, {minutes} min", f"{1000 * min(seconds(call, rows) for _ in range(3)):.0f} ms")


def library(_):
    personal = ml.train(made_up_population(3, 7, 15, RATE_HZ)).personalise(support_of(99))
    for minutes in (1, 60):
        rows = session(minutes)
        calls = {
            "read_signal": (read_signal, as_csv(rows)),
            "predict": (personal.predict, rows),
            "analyse": (ml.analyse, personal, rows),
        }
        for name, call in calls.items():
            report(f"Library: {name}, {minutes} min", f"{1000 * min(seconds(*call) for _ in range(3)):.0f} ms")


PARTS = {each.__name__: each for each in (serving, sessions, enrolments, lists, cache, commands, client, library)}


def main(*parts):
    show_machine()
    print("| What | Measured |\n|---|---|")
    with staged() as stage:
        stage.enrol("model")
        for part in parts or PARTS:
            PARTS[part](stage)


if __name__ == "__main__":
    main(*sys.argv[1:])
