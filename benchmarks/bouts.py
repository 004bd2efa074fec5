"""Bouts and counts, in sessions assembled from held-out SPAR people's sets and from made-up ones.

python -m benchmarks.bouts [SEED]
"""

import sys
from collections import Counter, defaultdict

import numpy as np
from scipy.signal import resample_poly

import kinetune_ml as ml
from kinetune_ml.datasets import load_dataset
from kinetune_ml.evaluation.folds import make_folds
from tests.support.sessions import RATE_HZ, assembled, made_up_set, matches

ENROLLED = 13 * RATE_HZ


def spar_sessions(rng):
    spar = load_dataset("spar")
    for fold in make_folds(spar.population(), 5):
        model = ml.train(fold.train)
        for person in fold.test.people:
            own = [(each.activity, each.signal.samples) for each in spar.recordings if each.person == person]
            personal = model.personalise({activity: samples[:ENROLLED] for activity, samples in own})
            for _ in range(3):
                order = [own[index] for index in rng.permutation(len(own))]
                yield (
                    "SPAR, enrolled seconds left out",
                    personal,
                    *assembled([(a, s[ENROLLED:], None) for a, s in order], rng),
                )
                samples, truths = assembled([(activity, samples, 20) for activity, samples in order], rng)
                yield "SPAR, whole sets", personal, samples, truths
                slow = ml.Signal.of(resample_poly(samples, 1, 4, padtype="edge"), rate_hz=RATE_HZ / 4)
                yield "SPAR, whole sets at 12.5 Hz", personal, slow, truths


def made_up_sessions(rng):
    """Version 0, for people with four exercises each."""
    model = ml.train(ml.Population.from_signals({}, ml.Layout(sensor=ml.MotionSensor(rate_hz=RATE_HZ))))
    for _ in range(40):
        periods = {int(exercise): np.exp(rng.uniform(0, np.log(10))) for exercise in rng.choice(1000, 4, replace=False)}
        shown = {str(each): made_up_set(each, max(2, int(14 / own) + 1), own, rng) for each, own in periods.items()}
        sets = []
        for exercise in rng.choice(list(periods), 6).tolist():
            repetitions, slowing = int(rng.integers(3, 31)), rng.uniform(1, 1.5)
            samples = made_up_set(exercise, repetitions, periods[exercise], rng, pauses=0.12, slowing=slowing)
            sets.append((str(exercise), samples, repetitions))
        yield "Made-up sets, with pauses and slowing", model.personalise(shown), *assembled(sets, rng)


def main(seed="0"):
    rng, totals = np.random.default_rng(int(seed)), defaultdict(Counter)
    for sessions in (spar_sessions, made_up_sessions):
        for row, personal, signal, truths in sessions(rng):
            bouts = ml.analyse(personal, signal).bouts
            pairs = matches(bouts, truths)
            errors = [abs((bout.repetitions or -9) - truth.repetitions) for truth, bout in pairs if truth.repetitions]
            totals[row].update(sets=len(truths), bouts=len(bouts), found=len(pairs), counted=len(errors))
            totals[row].update(near=sum(each <= 1 for each in errors), exact=errors.count(0))
    print("| Sessions | Sets | Bout F1 | Counts within 1 | Exact |\n|---|---|---|---|---|")
    for row, own in totals.items():
        counts = (f"{own[name] / own['counted']:.1%}" if own["counted"] else "" for name in ("near", "exact"))
        print(
            f"| {row} | {own['sets']} | {2 * own['found'] / (own['sets'] + own['bouts']):.3f} | {' | '.join(counts)} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
