import numpy as np
import pytest

import kinetune_ml as ml
from kinetune_ml.datasets import load_dataset
from kinetune_ml.datasets.session_dataset import MarkedSession, MarkedSet
from kinetune_ml.evaluation import set_protocols
from kinetune_ml.evaluation.set_scores import SetScores
from kinetune_ml.sessions.bouts import Bout


def test_each_figure_follows_its_definition():
    done = [("squat", 10), ("squat", 10), ("squat", 10), ("row", 10), ("row", 2), ("curl", 10), ("curl", 10)]
    sets = [MarkedSet(name, 100 * at, 100 * at + 20, count) for at, (name, count) in enumerate(done)]
    session = MarkedSession(ml.Signal.of(np.ones((19_400, 3)), rate_hz=10), sets)
    exact, one_over = Bout("squat", 0, 20, 10, 2, 0.95), Bout("squat", 100, 120, 11, 2, 0.95)
    misnamed, credited = Bout("row", 200, 220, 10, 2, 0.55), Bout("row", 500, 520, 10, 2, 0.55)
    in_rest, unsure = Bout("squat", 900, 920, 10, 2, 0.55), Bout("row", 300, 320, 10, 2, 0.25)
    scores = SetScores()
    scores.add(session, ["squat", "row"], [exact, one_over, misnamed, credited, in_rest], [unsure])
    assert scores.summary() == pytest.approx(
        {
            "sets": 4,
            "found": 2 / 4,
            "right": 2 / 4,
            "exact": 1 / 4,
            "misnamed": 1 / 4,
            "other_sets": 2,
            "credited": 1 / 2,
            "false_per_hour": 2,
            "found_or_unsure": 3 / 4,
            "median_unsure": 1,
            "calibration_error": (2 * 0.05 + 3 * 0.55 + 0.75) / 6,
        }
    )


def test_a_programme_is_never_tested_on_its_enrolment_or_served_by_a_model_of_its_person():
    trials = list(
        set_protocols.programme(load_dataset("spar"), lambda recordings: {each.person for each in recordings})
    )
    assert len(trials) == 16
    for trial in trials:
        assert (len(trial.support), len(trial.model), trial.person in trial.model) == (3, 5, False)
        enrolled = {row.tobytes() for signal in trial.support.values() for row in signal.samples}
        assert not any(row.tobytes() in enrolled for session in trial.sessions for row in session.signal.samples[:50])
