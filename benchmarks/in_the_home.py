"""How a method holds up in use, on six motion sets in 5 folds, as a Markdown table of percentages.

python -m benchmarks.in_the_home DATA_DIR [METHOD [SET ...]]
"""

import sys
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np
from sklearn.metrics import recall_score, roc_auc_score

import kinetune_ml as ml
from kinetune_ml.datasets import load_dataset
from kinetune_ml.datasets.spar import read_spar
from kinetune_ml.methods.validation import protocols
from kinetune_ml.methods.validation.folds import make_folds, splits

SETS = ("mex-act", "mex-acw", "selfback-thigh", "selfback-wrist", "hapt", "spar")
HALF_TURNS = np.array([[-1, -1, 1], [1, -1, -1], [-1, 1, -1]], np.float32)


def error(personal, queries):
    if not len(queries):
        return np.nan
    said = personal.predict_windows(queries.values).likeliest
    return 1 - recall_score(queries.activity, said, labels=queries.activities, average="macro")


def at_speed(dataset, person, factor):
    """The person's queries, had they moved that much faster from the start."""
    own = [
        replace(each, signal=ml.Signal.of(each.signal.samples, timestamps=each.signal.times_s / factor))
        for each in dataset.recordings
        if each.person == person and each.signal.duration_s > factor * (dataset.layout.window_s + 0.1)
    ]
    windows = ml.label_windows(own, dataset.layout)
    # Slowed down, the enrolled seconds span more windows.
    return protocols.enrolment(windows, dataset.layout, 8 if factor < 1 else 5, None).queries


def person_figures(model, cold, dataset, own, person, split, rng):
    layout, queries = model.layout, split.queries
    personal, one_shot = model.adapt(split.support), protocols.enrolment(own, layout, 1, rng)
    reworn = protocols.rotate_recordings(queries, layout.sensor, 30, rng)
    # The further conditions use up to 20 windows of each activity, to save time.
    few = queries.thinned(20)
    posture = few.values.mean(axis=1, keepdims=True)
    flipped = personal.predict_windows(few.values * HALF_TURNS[few.recording % 3, None]).labels
    return personal, {
        "Error, `enrolment`": error(personal, queries),
        "Error, `reworn`": error(personal, reworn),
        "Error, turned 60 degrees": error(personal, protocols.rotate_recordings(few, layout.sensor, 60, rng)),
        "Error, 30% faster": error(personal, at_speed(dataset, person, 1.3).thinned(20)),
        "Error, 30% slower": error(personal, at_speed(dataset, person, 0.7).thinned(20)),
        "Error, 50% larger": error(personal, replace(few, values=posture + 1.5 * (few.values - posture))),
        "Error, K = 1": error(model.adapt(one_shot.support), one_shot.queries),
        "Error, no population": error(cold.adapt(split.support), queries) if cold else np.nan,
        "Wrong labels, upside down": fmean(
            said not in (None, true) for said, true in zip(flipped, few.activity, strict=True)
        ),
        "Known rejected, `reworn`": (personal.predict_windows(reworn.thinned(20).values).unfamiliarity > 0).mean(),
    }


def unknown_figures(fold, method, activity):
    """With one activity left out of training and support."""

    def without(windows):
        return windows[windows.activity != activity]

    known = dict.fromkeys(fold.train.people, set(fold.train.activities) - {activity})
    model = ml.train(ml.Population(fold.train.layout, known, lambda person: without(fold.train.load(person))), method)
    is_unknown, unfamiliarity = [], []
    for _, split in splits(fold.test, protocols.enrolment, 5, 0):
        queries = split.queries.thinned(20)
        is_unknown.extend(queries.activity == activity)
        unfamiliarity.extend(model.adapt(without(split.support)).predict_windows(queries.values).unfamiliarity)
    caught = (np.array(unfamiliarity)[is_unknown] > 0).mean()
    return {"Unknown, AUROC": roc_auc_score(is_unknown, unfamiliarity), "Unknown caught": caught}


def calibration_error(confidence, is_right):
    bins = np.minimum(15 * np.array(confidence), 14).astype(int)
    return np.abs(np.bincount(bins, np.subtract(confidence, is_right))).sum() / len(bins)


def figures(dataset, method):
    population, rng = dataset.population(), np.random.default_rng(0)
    rows, confidence, is_right = defaultdict(list), [], []
    for number, fold in enumerate(make_folds(population, 5)):
        model = ml.train(fold.train, method)
        cold = None if model.needs_population else ml.train(population.only([]), method)
        for person, split in splits(fold.test, protocols.enrolment, 5, 0):
            personal, own = person_figures(model, cold, dataset, population.load(person), person, split, rng)
            predictions = personal.predict_windows(split.queries.values)
            confidence.extend(predictions.probabilities.max(axis=1))
            is_right.extend(predictions.likeliest == split.queries.activity)
            for name, value in (own | {"Known rejected, `enrolment`": (predictions.unfamiliarity > 0).mean()}).items():
                rows[name].append(value)
        # Each fold leaves out another activity, evenly spaced through the sorted list.
        left_out = population.activities[number * len(population.activities) // 5]
        for name, value in unknown_figures(fold, method, left_out).items():
            rows[name].append(value)
    return {name: np.nanmean(own) for name, own in rows.items()} | {
        "Calibration error": calibration_error(confidence, is_right)
    }


def other_arm_error(method):
    """SPAR's people, enrolled with the watch on the right wrist and then exercising the left arm."""
    left, errors = read_spar("left").without_gyroscopes().population(), []
    for fold in make_folds(load_dataset("spar", gyroscope=False).population(), 5):
        model = ml.train(fold.train, method, calibrate=False)
        for person, split in splits(fold.test, protocols.enrolment, 5, 0):
            again = protocols.enrolment(left.load(person), left.layout, 5, None)
            pairs = (split.support, left.load(person)), (again.support, again.queries)
            errors.append([error(model.adapt(support), queries) for support, queries in pairs])
    return np.mean(errors, axis=0)


def main(data, method="ridge", *sets):
    show_table(sets or SETS, lambda name: figures(load_dataset(name, data), method))
    as_enrolled, enrolled_again = other_arm_error(method)
    print(f"\nError on SPAR's other arm: {as_enrolled:.1%}, and {enrolled_again:.1%} once that arm is enrolled.")


def show_table(sets, figures_of):
    columns = []
    for name in sets:
        columns.append(figures_of(name))
        print(name, {row: round(value, 3) for row, value in columns[-1].items()}, file=sys.stderr, flush=True)
    print(f"| | {' | '.join(sets)} | Mean |\n{'|---' * (len(sets) + 2)}|")
    for row in columns[0]:
        values = [100 * column[row] for column in columns]
        print(f"| {row} | {' | '.join(f'{value:.1f}' for value in values)} | **{fmean(values):.1f}** |")


if __name__ == "__main__":
    main(*sys.argv[1:])
