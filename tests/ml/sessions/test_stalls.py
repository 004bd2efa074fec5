import numpy as np
import pytest

import kinetune_ml as ml
from tests.support.sessions import RATE_HZ, workout

SAMPLES = workout(("row", 20))
TIMES = np.arange(len(SAMPLES)) / RATE_HZ


def stalling(lost_s, every_s):
    kept = TIMES % every_s < every_s - lost_s
    return ml.Signal.of(SAMPLES[kept], timestamps=TIMES[kept])


@pytest.mark.parametrize(("lost_s", "every_s"), [(0.3, 4), (0.3, 10), (1, 7)])
def test_a_set_is_counted_across_stalls_of_up_to_a_second(personal, lost_s, every_s):
    session = ml.analyse(personal, stalling(lost_s, every_s))
    assert [(bout.activity, bout.repetitions) for bout in session.bouts] == [("row", 20)]
    assert session.missing_s == pytest.approx(lost_s * (TIMES[-1] // every_s), rel=0.15)
    assert not session.is_patchy


def test_a_set_with_too_much_missing_is_unsure(personal):
    session = ml.analyse(personal, stalling(0.9, 1.9))
    assert (session.bouts, [each.activity for each in session.unsure], session.is_patchy) == ([], ["row"], True)


def test_no_bout_spans_a_gap(personal):
    first, second = ml.analyse(personal, ml.Signal.of(SAMPLES, timestamps=TIMES + 2 * (TIMES > 26))).bouts
    assert first.end_s <= 26.1 < 28 <= second.start_s
    assert first.repetitions + second.repetitions == pytest.approx(20, abs=1)


def test_a_gap_is_missing_time_and_not_movement(personal):
    session = ml.analyse(personal, ml.Signal.of(SAMPLES, timestamps=TIMES + 25 * (TIMES > 3)))
    assert (session.unknown, session.missing_s, session.is_patchy) == ([], pytest.approx(25, abs=0.1), True)


def test_a_patchy_set_stays_unsure_after_a_credited_set_of_the_same_exercise(personal):
    patchy = stalling(0.9, 1.9)
    times = np.concatenate([TIMES, TIMES[-1] + 0.02 + patchy.times_s])
    session = ml.analyse(personal, ml.Signal.of(np.concatenate([SAMPLES, patchy.samples]), timestamps=times))
    alone = ml.analyse(personal, patchy)
    assert (len(session.bouts), len(session.unsure)) == (1, 1)
    assert session.unsure[0].confidence > alone.unsure[0].confidence
