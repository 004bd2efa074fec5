from datetime import UTC, datetime, timedelta
from itertools import count, pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kinetune_core.access.caller import OPERATOR
from kinetune_core.people import service as people
from kinetune_core.recordings import service as recordings
from kinetune_core.recordings import uploads
from kinetune_core.recordings.schemas import Upload
from kinetune_ml import Signal, cut_windows
from kinetune_ml.reading import Hints, Reading
from tests.support.people import movement

START = datetime(2026, 5, 1, 9, tzinfo=UTC)
SAMPLES = movement("row", seconds=16)
EVEN = np.arange(800) / 50
JITTERY = (EVEN + np.random.default_rng(0).uniform(0, 0.015, 800) + 3 * (EVEN > 7)).round(6)
JITTERY -= JITTERY[0]
#: How apps time a chunk whose samples were taken at `times`: its timestamps, and its `started_at`.
CLOCKS = {
    "since 1970": lambda times: (START.timestamp() + times, None),
    "since the session began, undated": lambda times: (times, None),
    "since the session began, with its date": lambda times: (times, START),
    "since the chunk began": lambda times: (times - times[0], START + timedelta(seconds=times[0])),
    "since the phone started": lambda times: (51_000 + times, START + timedelta(seconds=times[0])),
    "a rate and a date": lambda times: (None, START + timedelta(seconds=times[0])),
}
serial = count()


@pytest.fixture
def store(cohort):
    ref, layout = cohort.admit("ann"), cohort.row().layout

    def store(clock, pieces, late_s=lambda _: 0):
        session, times = f"s{next(serial)}", EVEN if clock == "a rate and a date" else JITTERY
        with cohort.database.write() as db:
            person = people.lock(db, ref)
            for rows in pieces:
                timestamps, started_at = CLOCKS[clock](times[rows])
                started_at = started_at and started_at + timedelta(seconds=late_s(rows))
                signal, hints = (
                    Signal.of(SAMPLES[rows], rate_hz=50, timestamps=timestamps),
                    Hints(started_at=started_at),
                )
                dates = (START + timedelta(seconds=times[rows][0]),) if clock == "since 1970" else ()
                reading = Reading(signal, layout.sensor, hints, dates=dates)
                view = uploads.store_all(db, [(person, Upload(reading, "session", session=session))])[0].view()
            signal = recordings.get(db, OPERATOR, person, view.id).signal()
        assert view.windows == len(cut_windows(signal, layout))
        return signal, view.model_dump(include={"started_at", "date_status", "windows", "gaps"})

    return store


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(clock=st.sampled_from(list(CLOCKS)), cuts=st.sets(st.integers(1, 799), max_size=6), data=st.data())
def test_any_splitting_ordering_and_repeating_of_chunks_stores_the_same_signal(store, clock, cuts, data):
    pieces = [slice(first, end) for first, end in pairwise([0, *sorted(cuts), 800])]
    overlaps = st.builds(lambda first, size: slice(first, first + size), st.integers(0, 799), st.integers(1, 400))
    again = data.draw(st.lists(st.sampled_from(pieces) | overlaps, max_size=3))
    (whole, facts), (joined, joined_facts) = (
        store(clock, each) for each in ([slice(800)], data.draw(st.permutations(pieces + again)))
    )
    assert joined_facts == facts
    np.testing.assert_array_equal(joined.samples, SAMPLES)
    np.testing.assert_array_equal(joined.times_s, whole.times_s)
    assert joined.rate_hz == whole.rate_hz


@pytest.mark.parametrize("seed", range(4))
def test_chunks_dated_by_a_jittery_clock_lose_no_sample(store, seed):
    rng = np.random.default_rng(seed)
    pieces = [slice(at, at + 100) for at in rng.permutation(range(0, 800, 100)).tolist()]
    joined, _ = store("a rate and a date", pieces, lambda _: rng.uniform(-0.1, 0.1))
    np.testing.assert_array_equal(joined.samples, SAMPLES)


def test_a_clock_that_stood_still_while_the_phone_slept_leaves_one_more_gap(store):
    pieces = [slice(at, at + 100) for at in range(0, 800, 100)]
    _, facts = store("since the phone started", pieces, lambda rows: 5 * (rows.start >= 700))
    assert [round(gap["end_s"] - gap["start_s"]) for gap in facts["gaps"]] == [3, 5]
