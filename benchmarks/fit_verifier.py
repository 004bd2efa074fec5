"""Fit the logistic models that verify a set, and write them into the library.

python -m benchmarks.fit_verifier DIR HELD_OUT.json

HELD_OUT.json gets five more fits, each without a fifth of the people, for `benchmarks.sets` to score those people with.
"""

import json
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.set_trials import FOLDS, fold_of, for_fitting
from kinetune_ml.evaluation.set_scores import sets_at
from kinetune_ml.repetitions.movement import movements_in
from kinetune_ml.sessions.bouts import max_confidence
from kinetune_ml.sessions.candidates import candidates_in
from kinetune_ml.sessions.verification import WEIGHTS_FILE, compare_candidates, shape_comparison

#: The small data sets are weighted up, or uLift's thousands of candidates would drown what only they show: near
#: twins (SPAR), fast and shallow repetitions (physio), and daily life (WISDM).
WEIGHTS = {"spar": 3, "spar's left arm": 3, "physio": 8, "wisdm": 2, "mex-act": 1.5}
#: In the trials, over half of the sets are of exercises that were not prescribed. At home, fewer are.
TRUE_WEIGHT = 1.45
PENALTY = 5
#: A candidate that has the right name but is further than this from the count is neither true nor false.
MAX_COUNT_ERROR = 2


@dataclass
class Row:
    evidence: dict
    is_true: bool
    weight: float
    fold: int


def rows_of(folder, name):
    """Return the rows of one data set, by the name of the model that they are for."""
    rows = defaultdict(list)
    for trial in for_fitting(folder)[name]():
        personal, sensor = trial.model.personalise(trial.support), trial.model.layout.sensor
        # A long programme compares each candidate with more examples, which should not give it more say.
        weight = WEIGHTS.get(name, 1) * (0.3 if len(trial.support) > 10 else 1)
        fold = fold_of(trial.person)
        for session in trial.sessions:
            candidates = [each for own in movements_in(session.signal, sensor) for each in candidates_in(own, personal)]
            for candidate, comparisons in compare_candidates(personal, candidates, None):
                at_s = candidate.movement.start_s
                marked = sets_at(session, at_s + candidate.start_s, at_s + candidate.end_s)
                # HAPT's people also walk about where nothing is marked.
                for each in comparisons if marked or name != "hapt" else ():
                    same = [done for done in marked if done.activity == each.example.activity]
                    if max_confidence(candidate, each) < 1 or any(is_miscounted(candidate, done) for done in same):
                        continue
                    alone = shape_comparison(candidate.profile, each.example, sensor)
                    for rivals, own in {"alone": alone, each.rivals: each}.items():
                        rows[f"{own.family}, {rivals}"].append(Row(own.evidence, bool(same), weight, fold))
    return rows


def is_miscounted(candidate, done):
    return bool(done.repetitions) and abs(len(candidate.run or ()) - done.repetitions) > MAX_COUNT_ERROR


def fitted(rows):
    """Return the weight of each piece of evidence, in its own units."""
    names = list(rows[0].evidence)
    evidence = np.array([[row.evidence[name] for name in names] for row in rows])
    scaler = StandardScaler().fit(evidence)
    model = LogisticRegression(C=1 / PENALTY, class_weight={False: 1, True: TRUE_WEIGHT}, solver="newton-cholesky")
    model.fit(scaler.transform(evidence), [row.is_true for row in rows], [row.weight for row in rows])
    weights = np.where(scaler.var_ > 1e-12, model.coef_[0] / scaler.scale_, 0)
    named = {"intercept": model.intercept_[0] - weights @ scaler.mean_} | dict(zip(names, weights, strict=True))
    return {name: round(float(weight), 3) for name, weight in named.items() if weight}


def main(folder, held_out_file):
    rows = defaultdict(list)
    with ProcessPoolExecutor(2) as pool:
        for own in pool.map(partial(rows_of, Path(folder)), for_fitting(Path(folder))):
            for model, each in own.items():
                rows[model] += each
    fits = [
        {model: fitted([row for row in own if row.fold != left_out]) for model, own in sorted(rows.items())}
        for left_out in [None, *range(FOLDS)]
    ]
    WEIGHTS_FILE.write_text(json.dumps(fits[0], indent=1) + "\n")
    Path(held_out_file).write_text(json.dumps(fits[1:]))


if __name__ == "__main__":
    main(*sys.argv[1:])
