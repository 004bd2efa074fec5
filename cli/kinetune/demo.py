"""The demo: the whole job on SPAR's real recordings, through HTTP."""

import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from statistics import fmean

import numpy as np
from rich.console import Console
from rich.table import Table

from kinetune import population, stack
from kinetune.client import Client
from kinetune.connection import Json
from kinetune.database import sign_in_link
from kinetune.demo_patients import add_patients, rest
from kinetune_core.access.schemas import TokenCreate
from kinetune_core.settings import Settings
from kinetune_ml import Signal
from kinetune_ml.arrays import Array
from kinetune_ml.datasets import Dataset, load_dataset

COHORT = "spar-demo"
PATIENT = "10"
#: The support windows of each exercise.
SHOTS = 5
#: The patient does this too, but it is not in their programme.
NOT_ENROLLED = "trapezius extension"
SPAR_REPETITIONS = 20
REST_S = 15


@dataclass(frozen=True)
class DoneSet:
    """Where one real recording lies in the demo's session."""

    activity: str
    start_s: float
    end_s: float

    def overlaps(self, span: Json) -> bool:
        return span["start_s"] < self.end_s and span["end_s"] > self.start_s

    def contains(self, span: Json) -> bool:
        return span["start_s"] >= self.start_s and span["end_s"] <= self.end_s


def run_demo(serve_port: int | None) -> None:
    # Demo data must never reach a production database.
    for name in [name for name in os.environ if name.upper() in ("KINETUNE_DATABASE_URL", "KINETUNE_BROKER_URL")]:
        del os.environ[name]
    console = Console(markup=False, highlight=False, soft_wrap=True)
    spar = load_dataset("spar")
    with stack.local_client() as client:
        console.print("SPAR has ten people doing seven shoulder exercises, wearing a smartwatch. Training on nine:")
        population.ensure_cohort(client, COHORT, spar, demo=True)
        population.upload(client, COHORT, (each for each in spar.recordings if each.person != PATIENT), "training")
        console.print(population.describe_training(population.train(client, COHORT, promote="always")))
        _enrol_and_analyse(client, spar, console)
        console.print("\nMaking up four weeks of home exercise for five demo patients, from the same recordings:")
        add_patients(client, COHORT, spar)

    console.print(f"\nThe cohort {COHORT!r} is in {Settings().data_dir}.")
    if serve_port:
        link = sign_in_link(TokenCreate(role="ops", owner="demo"), serve_port)
        console.print(f"This link signs you in to the console, once:\n  {link}")
        stack.serve("127.0.0.1", serve_port, 1)
    else:
        command = stack.command_name()
        console.print("To see it in the console, get a sign-in link, start the service, and open the link:")
        console.print(f"  {command} sign-in\n  {command} serve")


def _enrol_and_analyse(client: Client, spar: Dataset, console: Console) -> None:
    layout = spar.layout
    rate_hz = layout.sensor.rate_hz
    support_samples = layout.window_samples + (SHOTS - 1) * layout.hop_samples
    own = sorted((each for each in spar.recordings if each.person == PATIENT), key=lambda each: each.activity)
    enrolled = [each for each in own if each.activity != NOT_ENROLLED]
    console.print(
        f"\nEnrolling the tenth with the first {support_samples / rate_hz:g} s of every exercise but {NOT_ENROLLED}:"
    )
    client.ensure_person(COHORT, PATIENT)
    client.update_person(COHORT, PATIENT, activities=[each.activity for each in enrolled])
    support = [
        replace(each, signal=Signal.of(each.signal.samples[:support_samples], rate_hz=rate_hz)) for each in enrolled
    ]
    population.upload(client, COHORT, support, "support")
    for reading in client.wait_for_enrolment(COHORT, PATIENT)["readings"]:
        console.print(f"  {reading['activity']}: {reading['description']}")

    console.print(
        f"\nEach exercise was done {SPAR_REPETITIONS} times. What is left of each, and all of {NOT_ENROLLED}, "
        "is sent over HTTP as one session:"
    )
    unseen = {each.activity: each.signal.samples[support_samples if each in enrolled else 0 :] for each in own}
    samples, sets = _as_session(unseen, rate_hz)
    recording = client.upload(COHORT, PATIENT, samples, rate_hz=rate_hz, started_at=datetime.now(UTC))["id"]
    analysis = client.wait_for_analysis(COHORT, PATIENT, recording)
    console.print(_results_table(analysis, sets), soft_wrap=False)
    console.print(f"Mean accuracy on the enrolled exercises' windows: {_window_accuracy(analysis, sets):.0%}")


def _as_session(unseen: dict[str, Array], rate_hz: float) -> tuple[Array, list[DoneSet]]:
    """Join recordings with made-up rest between them. Return the samples, and where each recording lies."""
    rng = np.random.default_rng(0)
    parts, sets = [rest(REST_S, rate_hz, rng)], []
    for activity, samples in unseen.items():
        start_s = sum(map(len, parts)) / rate_hz
        sets.append(DoneSet(activity, start_s, start_s + len(samples) / rate_hz))
        parts += [samples, rest(REST_S, rate_hz, rng)]
    return np.concatenate(parts), sets


def _results_table(analysis: Json, sets: list[DoneSet]) -> Table:
    table = Table("What they did", "Credited", "Confidence", "Awaits review")
    for done in sets:
        credited = [bout for bout in analysis["bouts"] if done.overlaps(bout)]
        unsure = [bout for bout in analysis["unsure"] if done.overlaps(bout)]
        table.add_row(
            f"{done.activity} (not enrolled)" if done.activity == NOT_ENROLLED else done.activity,
            "\n".join(map(_name_and_count, credited)) or "nothing",
            "\n".join(f"{bout['confidence']:.0%}" for bout in credited),
            "\n".join(map(_name_and_count, unsure)),
        )
    return table


def _name_and_count(bout: Json) -> str:
    return f"{bout['activity']} × {bout['repetitions']}" if bout["repetitions"] else bout["activity"]


def _window_accuracy(analysis: Json, sets: list[DoneSet]) -> float:
    """Return the mean, over the enrolled exercises, of the share of their windows that got the right label."""
    return fmean(
        fmean(window["activity"] == done.activity for window in analysis["windows"] if done.contains(window))
        for done in sets
        if done.activity != NOT_ENROLLED
    )
