import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinetune_ml import InputError, Layout, MotionSensor, Recording, Signal, cut_windows, label_windows

LAYOUT = Layout(sensor=MotionSensor(rate_hz=50))


def wave(times, hz=1.0):
    return np.stack([np.sin(2 * np.pi * hz * times + phase) for phase in (0, 1, 2)], axis=1)


@given(
    rate_hz=st.floats(25, 400), jitter=st.floats(0, 0.4), origin=st.sampled_from([0, 1.7e9]), seed=st.integers(0, 99)
)
def test_windows_follow_the_timestamps_at_any_rate(rate_hz, jitter, origin, seed):
    count = int(12 * rate_hz)
    times = (np.arange(count) + np.random.default_rng(seed).uniform(-jitter, jitter, count)) / rate_hz
    windows = cut_windows(Signal.of(wave(times), timestamps=origin + times), LAYOUT)
    assert windows.start_s.tolist() == [0, 2, 4, 6]
    np.testing.assert_allclose(windows[1:2][0], wave(times[0] + 2 + np.arange(250) / 50), atol=0.03)


@given(seed=st.integers(0, 999))
def test_one_windows_worth_of_jittery_samples_is_one_window(seed):
    times = np.arange(250) / 50 + np.random.default_rng(seed).uniform(-0.008, 0.008, 250)
    assert len(cut_windows(Signal.of(wave(times), timestamps=times), LAYOUT)) == 1


def test_a_vibration_above_the_cohorts_nyquist_rate_does_not_alias():
    times = np.arange(2000) / 200
    assert np.abs(cut_windows(Signal.of(wave(times, 48), rate_hz=200), LAYOUT)[1:2]).max() < 0.01


@given(lengths=st.lists(st.integers(1, 600), min_size=1, max_size=5), gap_s=st.floats(0.3, 100))
def test_no_window_spans_a_gap(lengths, gap_s):
    stretch = np.repeat(np.arange(len(lengths) + 1), [*lengths, 250])
    times = np.arange(len(stretch)) / 50 + gap_s * stretch
    windows = cut_windows(Signal.of(np.tile(stretch[:, None], 3), timestamps=times), LAYOUT)[:]
    assert np.ptp(windows, axis=(1, 2)).max() < 1e-3


def test_a_clock_that_is_set_back_loses_no_samples():
    times = np.arange(1000) / 50
    set_back = Signal.of(wave(times), timestamps=times + 1.7e9 * (times < 9))
    np.testing.assert_allclose(set_back.times_s, times, atol=1e-5)


TIMES = np.arange(1000) / 50
BLOCKS = np.arange(1000).reshape(10, 100)


@pytest.mark.parametrize(
    "rows",
    [
        np.repeat(np.arange(1000), 2),
        BLOCKS[[0, 1, 2, 1, 2, *range(3, 10)]],
        BLOCKS[[0, 2, 1, *range(3, 10)]],
        BLOCKS[::-1, ::-1],
    ],
    ids=["each row twice", "a block sent again", "a block sent late", "newest first"],
)
def test_rows_that_are_repeated_or_out_of_order_give_the_same_signal(rows):
    signal = Signal.of(wave(TIMES)[rows.ravel()], timestamps=TIMES[rows.ravel()])
    np.testing.assert_allclose(
        np.column_stack([signal.times_s, signal.samples]), np.column_stack([TIMES, wave(TIMES)]), atol=1e-6
    )


@pytest.mark.parametrize("tick_s", [0.06, 1])
def test_rows_that_share_a_time_are_spread_to_the_next(tick_s):
    signal = Signal.of(wave(TIMES), timestamps=np.floor((TIMES + 0.4) / tick_s + 1e-6) * tick_s)
    np.testing.assert_allclose(signal.times_s, TIMES, atol=1e-5)


@pytest.mark.parametrize(
    ("samples", "code"),
    [([[1, 2, 3], [1, 2]], "ragged_rows"), ([1, 2, 3], "wrong_channels"), ([[np.nan, 0, 0]], "not_finite")],
)
def test_bad_arrays_are_refused_by_name(samples, code):
    with pytest.raises(InputError) as caught:
        cut_windows(samples, LAYOUT)
    assert caught.value.code == code


@given(seconds=st.lists(st.integers(5, 60), min_size=1, max_size=12), most=st.integers(1, 30))
def test_thinning_fills_its_places_from_as_many_recent_recordings_as_it_can(seconds, most):
    recordings = [Recording("p", "a", Signal.of(np.zeros((50 * own, 3)), rate_hz=50)) for own in seconds]
    windows = label_windows(recordings, LAYOUT)
    thinned = windows.thinned(most)
    assert len(set(zip(thinned.recording, thinned.start_s, strict=True))) == len(thinned) == min(most, len(windows))
    assert set(thinned.recording) == set(range(len(seconds))[-most:])


def test_samples_that_arrived_in_bursts_are_spaced_out():
    times = np.arange(2000) / 100
    samples = np.sin(2 * np.pi * times)[:, None] * [1, 0.5, 0]
    arrivals = np.ceil((times + 1e-6) / 0.06) * 0.06 + np.arange(2000) % 6 * 1e-4
    [window] = cut_windows(Signal.of(samples, timestamps=arrivals), Layout(sensor=MotionSensor(rate_hz=50)))[3:4]
    # A steady delay does no harm. Uneven spacing would show as a rough second difference.
    assert np.abs(np.diff(window[:, 0], 2)).max() < 1.5 * (2 * np.pi / 50) ** 2
