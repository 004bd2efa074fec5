"""The demo: the whole job on SPAR's real recordings, through HTTP."""

import os
from dataclasses import replace
from statistics import fmean

from rich.console import Console
from rich.table import Column, Table

from kinetune import population, stack
from kinetune.client import Client
from kinetune.database import sign_in_link
from kinetune.demo_patients import add_patients
from kinetune_core.settings import Settings
from kinetune_core.tokens.schemas import TokenCreate
from kinetune_ml import Signal
from kinetune_ml.datasets import Dataset, load_dataset

COHORT = "spar-demo"
PATIENT = "10"
SHOTS = 5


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
        _enrol_and_classify(client, spar, console)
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


def _enrol_and_classify(client: Client, spar: Dataset, console: Console) -> None:
    layout = spar.layout
    rate_hz, shown = layout.sensor.rate_hz, layout.window_samples + (SHOTS - 1) * layout.hop_samples
    own = sorted((each for each in spar.recordings if each.person == PATIENT), key=lambda each: each.activity)
    console.print(f"\nEnrolling the tenth with the first {shown / rate_hz:g} s of each exercise:")
    support = [replace(each, signal=Signal.of(each.signal.samples[:shown], rate_hz=rate_hz)) for each in own]
    population.upload(client, COHORT, support, "support")
    revision = client.wait_for_enrolment(COHORT, PATIENT)["revision"]

    numbers = (Column(title, justify="right") for title in ("Windows", "Right", "Accuracy"))
    table = Table("Exercise", *numbers, title="The rest of their data, over HTTP")
    accuracies = []
    for each in own:
        reply = client.predict(COHORT, PATIENT, each.signal.samples[shown:], rate_hz=rate_hz, support_revision=revision)
        hits = [window["activity"] == each.activity for window in reply["windows"]]
        accuracies.append(fmean(hits))
        table.add_row(each.activity, str(len(hits)), str(sum(hits)), f"{fmean(hits):.0%}")
    table.add_section()
    table.add_row("Mean", "", "", f"{fmean(accuracies):.0%}")
    console.print(table, soft_wrap=False)
