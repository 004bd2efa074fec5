"""Sets and counts on real sessions, for people that neither the model nor the verifier was fitted on.

python -m benchmarks.sets DIR HELD_OUT.json [PART ...]

`benchmarks.fit_verifier` writes HELD_OUT.json.
"""

import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

import kinetune_ml as ml
from benchmarks import set_trials
from kinetune_ml.datasets.session_dataset import MarkedSession, MarkedSet
from kinetune_ml.datasets.spar import read_spar
from kinetune_ml.evaluation.set_protocols import Trial
from kinetune_ml.evaluation.set_scores import score_trials, sets_at
from kinetune_ml.sessions import bouts
from tests.support.sessions import assembled

POPULATIONS = {"None": False, "Trained": True}
COLUMNS = {
    "sets": "d",
    "found": ".1%",
    "right": ".1%",
    "exact": ".1%",
    "credited": ".1%",
    "false_per_hour": ".1f",
    "found_or_unsure": ".1%",
    "median_unsure": "g",
    "calibration_error": ".3f",
}


def held_out(trials, fits):
    """While each trial is in hand, the verifier is the fit that left its person out."""
    for trial in trials:
        with patch.object(bouts, "fitted_weights", return_value=fits[set_trials.fold_of(trial.person)]):
            yield trial


def show(title, population, trials, fits):
    summary = score_trials(held_out(trials, fits)).summary()
    cells = ("" if summary[name] is None else format(summary[name], spec) for name, spec in COLUMNS.items())
    print(f"| {title} | {population} | {' | '.join(cells)} |", flush=True)
    return summary


def workouts(folder, fits):
    for exercises in (5, 1, 15):
        for population, is_trained in POPULATIONS.items():
            show(f"uLift, {exercises}", population, set_trials.workouts(folder, "ulift", is_trained, exercises), fits)
    show("Physiotherapy, 8", "None", set_trials.workouts(folder, "physio", False, 8), fits)
    show("Daily life, 5", "None", set_trials.daily_life(folder), fits)


def stalls(folder, fits):
    def stalled(session, seconds):
        signal = session.signal
        kept = signal.times_s % 4 >= seconds
        samples, times_s = signal.samples[kept], signal.times_s[kept]
        kept_sets = [replace(each, start_s=each.start_s - times_s[0]) for each in session.sets]
        return MarkedSession(ml.Signal.of(samples, timestamps=times_s), kept_sets)

    for seconds in (0.3, 0.8):
        trials = set_trials.workouts(folder, "ulift", False, 5)
        trials = (replace(trial, sessions=[stalled(each, seconds) for each in trial.sessions]) for trial in trials)
        show(f"uLift, 5, {seconds} s lost in every 4", "None", trials, fits)


def programme(folder, fits):
    for population, is_trained in POPULATIONS.items():
        for people in (8, 30):
            rows = [
                show(
                    f"{name}, up to {people} people",
                    population,
                    set_trials.programme(folder, name, is_trained, 3, people),
                    fits,
                )
                for name in ("spar", "mex-act", "mex-acw")
            ]
            found, credited = (fmean(row[name] for row in rows) for name in ("found", "credited"))
            print(f"| **Mean** | {population} | | {found:.1%} | | | {credited:.1%} |")
    for name in ("mex-pm", "mex-dc", "selfback-thigh", "selfback-wrist"):
        show(name, "None", set_trials.programme(folder, name, False), fits)


def spar(_, fits):
    """Each person's seven sets of 20, put together with made-up rest and other movement, three times over."""
    data, rng = read_spar().without_gyroscopes(), np.random.default_rng(0)

    def trials():
        for k in range(5):
            people = data.population().people[k::5]
            model = ml.train(data.population().without(people))
            for person in people:
                own = [(each.activity, each.signal.samples, 20) for each in data.recordings if each.person == person]
                sessions = []
                for _ in range(3):
                    samples, truths = assembled([own[at] for at in rng.permutation(len(own))], rng)
                    sets = [MarkedSet(**vars(each)) for each in truths]
                    sessions.append(MarkedSession(ml.Signal.of(samples, rate_hz=50), sets))
                yield Trial(person, model, {name: samples[:650] for name, samples, _ in own}, sessions)

    show("SPAR, whole sets, 7", "Trained", trials(), fits)


def holds(folder, fits):
    """HAPT's people stand, sit, stand, lie, sit and lie. They are enrolled on the first sitting and the first lying."""
    data = set_trials.sessions_of("hapt", folder)
    for population, is_trained in POPULATIONS.items():
        tally = Counter()
        for trial in held_out(set_trials.workouts(folder, "hapt", is_trained, 6), fits):
            personal = trial.model.personalise({name: trial.support[name] for name in ("sitting", "lying")})
            session = trial.sessions[0]
            found, seen = ml.analyse(personal, session.signal), Counter()
            for done in (each for each in session.sets if each.activity in ("sitting", "standing", "lying")):
                seen[done.activity] += 1
                row = done.activity, "any" if done.activity == "standing" else min(seen[done.activity], 2)
                tally[row, "all"] += 1
                for name, sets in (("credited", found.bouts), ("unsure", found.unsure)):
                    tally[row, name] += any(done in sets_at(session, each.start_s, each.end_s) for each in sets)
        for row in sorted({row for row, _ in tally}, key=str):
            counts = (tally[row, name] for name in ("credited", "unsure", "all"))
            print("| {}, {} | {} | {} credited, {} unsure, of {} |".format(*row, population, *counts))
    print(f"{len(data.people)} people")


PARTS = {each.__name__: each for each in (workouts, stalls, programme, spar, holds)}


def main(folder, held_out_file, *parts):
    fits = json.loads(Path(held_out_file).read_text())
    print(f"| Data, exercises enrolled | Population | {' | '.join(COLUMNS)} |")
    for part in parts or PARTS:
        PARTS[part](Path(folder), fits)


if __name__ == "__main__":
    main(*sys.argv[1:])
