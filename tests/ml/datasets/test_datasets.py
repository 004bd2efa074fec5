"""The readers, on small made-up files in the published formats."""

import numpy as np
import pandas as pd
import pytest

from kinetune_ml import InputError
from kinetune_ml.datasets import DATASETS, load_dataset, load_sessions
from kinetune_ml.datasets.session_dataset import MarkedSet
from tests.support.people import movement, pressures
from tests.support.ulift import save_workout


def save(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_csv(path, **{"index": False, "header": False} | options)


def dated(samples, rate_hz, **more):
    times = pd.Timestamp("2019-02-01 10:00") + pd.to_timedelta(np.arange(len(samples)) * 1000 // rate_hz, "ms")
    columns = dict(zip("xyz", samples.T, strict=True)) if samples.shape[1] == 3 else dict(enumerate(samples.T))
    return {"time": [str(time) for time in times], **columns, **more}


def listed(dataset):
    return [(each.person, each.activity) for each in dataset.recordings]


@pytest.mark.parametrize(
    ("name", "folder", "samples", "rate_hz", "shape"),
    [
        ("mex-act", "act", movement("row", rate_hz=103), 103, (500, 3)),
        ("mex-pm", "pm_1.0_1.0", pressures("row", rate_hz=15), 15, (5, 512)),
        ("mex-dc", "dc_0.05_0.05", pressures("row", rate_hz=15, shape=(12, 16)) / 1000, 15, (5, 192)),
    ],
)
def test_mex_is_found_from_any_level_and_windowed_by_its_timestamps(tmp_path, name, folder, samples, rate_hz, shape):
    for part in (1, 2):
        save(tmp_path / "mex" / folder / "03" / f"04_{name[4:]}_{part}.csv", dated(samples, rate_hz))
    for path in (tmp_path, tmp_path / "mex", tmp_path / "mex" / folder):
        dataset = load_dataset(name, path)
        assert listed(dataset) == [("03", "the clam")] * 2
    assert dataset.population().load("03").values.shape == (16, *shape)


def test_selfback_ignores_a_class_column_and_a_recording_too_short(tmp_path):
    samples = movement("row", rate_hz=100)
    save(tmp_path / "thigh34/jogging/026.csv", dated(samples, 100, **{"class": "jogging"}), header=True)
    save(tmp_path / "thigh34/lying/026.csv", dated(samples[:300], 100), header=True)
    save(tmp_path / "wrist34/lying/027.csv", dated(samples, 100), header=True)
    dataset = load_dataset("selfback-thigh", tmp_path)
    assert listed(dataset) == [("026", "jogging")]
    np.testing.assert_allclose(dataset.recordings[0].signal.samples, samples, atol=1e-6)


def test_pamap2_takes_one_units_columns_and_drops_lost_samples(tmp_path):
    rows = np.tile(np.arange(54.0), (2400, 1))
    rows[:, 0], rows[:, 1], rows[:, 2] = 8 + np.arange(2400) / 100, np.repeat([0, 17, 24, 4], 600), np.nan
    rows[700, 20:37] = np.nan
    save(tmp_path / "Protocol/subject102.dat", rows, sep=" ", na_rep="NaN")
    dataset = load_dataset("pamap2-chest", tmp_path, gyroscope=True)
    assert listed(dataset) == [("102", "ironing"), ("102", "walking")]
    samples = dataset.recordings[0].signal.samples
    np.testing.assert_allclose(samples, [[21 / 9.80665, 22 / 9.80665, 23 / 9.80665, 27, 28, 29]] * 599, rtol=1e-6)


def test_hapt_cuts_the_labelled_rows_of_each_trial(tmp_path):
    samples = movement("row")
    for trial in (3, 4):
        save(tmp_path / f"RawData/acc_exp0{trial}_user02.txt", samples, sep=" ")
        save(tmp_path / f"RawData/gyro_exp0{trial}_user02.txt", -samples, sep=" ")
    save(tmp_path / "RawData/labels.txt", [[3, 2, 5, 11, 310], [3, 2, 7, 311, 700], [4, 2, 1, 1, 400]], sep=" ")
    dataset = load_dataset("hapt", tmp_path)
    assert [(each.activity, each.visit) for each in dataset.recordings] == [("standing", 3), ("walking", 4)]
    np.testing.assert_allclose(dataset.recordings[0].signal.samples, samples[10:310], atol=1e-6)
    assert load_dataset("hapt", tmp_path, as_published=True).population().load("2").values.shape == (8, 128, 6)


def test_uci_har_gives_back_its_ready_cut_windows(tmp_path):
    bouts = [np.hstack([movement("row", take=take), movement("curl")]) for take in (0, 1)]
    windows = np.stack([bout[at : at + 128] for bout in bouts for at in (0, 64, 128)])
    for part, person in (("train", 1), ("test", 2)):
        save(tmp_path / part / f"subject_{part}.txt", [person] * 6)
        save(tmp_path / part / f"y_{part}.txt", [4] * 6)
        for channel, name in enumerate(f"{kind}_{axis}" for kind in ("total_acc", "body_gyro") for axis in "xyz"):
            save(tmp_path / part / "Inertial Signals" / f"{name}_{part}.txt", windows[:, :, channel], sep=" ")
    own = load_dataset("uci-har", tmp_path, as_published=True).population().load("2")
    np.testing.assert_allclose(own.values, windows, atol=1e-6)
    assert (own.activities, own.recording.tolist()) == (("sitting",), [0, 0, 0, 1, 1, 1])


def test_ulift_enrols_on_the_first_workout_and_tests_on_other_days(tmp_path):
    save_workout(tmp_path, "Subject101", "0111_0900", ("row", 4), ("squat", 8), ("squat", 12))
    save_workout(tmp_path, "Subject101", "0111_1700", ("squat", 9))
    save_workout(tmp_path, "Subject101", "0114_0900", ("row", 10))
    [person] = load_sessions("ulift", tmp_path).people
    [session] = person.sessions
    assert {name: round(signal.duration_s) for name, signal in person.enrolment.items()} == {"squat": 16}
    assert session.sets == [MarkedSet("row", pytest.approx(6), pytest.approx(26, abs=1), 10)]
    assert np.linalg.norm(session.signal.samples[:100], axis=1).mean() == pytest.approx(1, abs=0.01)

    next(tmp_path.glob("*/*0114*.info")).unlink()
    with pytest.raises(InputError, match=r"0114.* not in the published format"):
        load_sessions("ulift", tmp_path)


def test_physio_enrols_on_the_correct_repetitions_alone(tmp_path):
    samples = movement("row", seconds=240, rate_hz=25)
    rows = np.column_stack([np.arange(len(samples)), samples * 9.80665, np.zeros((len(samples), 6))])
    save(tmp_path / "s1/e2/template_times.txt", [[1, 200, 400], [2, 900, 1000]], sep=";", header=True)
    for name in ("template_session", "test"):
        save(tmp_path / f"s1/e2/u4/{name}.txt", rows, sep=";", header=True)
    [person] = load_sessions("physio", tmp_path).people
    np.testing.assert_allclose(person.enrolment["e2"].samples, samples[:640], atol=1e-6)
    assert [(each.activity, each.repetitions) for each in person.sessions[0].sets] == [("e2", 10)] * 3


def test_wisdm_leaves_out_a_recording_whose_clock_steps_back(tmp_path):
    samples, times_ns = movement("row", rate_hz=20), 10**13 + np.arange(400) * 50_000_000
    lines = [
        f"1600,{code},{time},{x},{y},{z};\n"
        for code, times in (("G", times_ns), ("A", np.roll(times_ns, 9)))
        for time, (x, y, z) in zip(times, samples * 9.80665, strict=True)
    ]
    (tmp_path / "data_1600_accel_watch.txt").write_text("".join(lines))
    dataset = load_dataset("wisdm", tmp_path)
    assert listed(dataset) == [("1600", "brushing teeth")]
    np.testing.assert_allclose(dataset.recordings[0].signal.samples, samples, atol=1e-6)


def test_a_folder_is_read_in_name_order_and_in_g(tmp_path):
    first, second = movement("squat"), movement("squat", take=1)
    save(tmp_path / "ann/Squat/2.CSV", dated(second * 9.80665, 50), header=True, sep=";", decimal=",")
    save(tmp_path / "ann/Squat/1.csv", dated(first, 50))
    save(tmp_path / "bob/squat/1.csv", first)
    with pytest.raises(InputError, match=r"bob.*no times"):
        load_dataset("folder", tmp_path)
    dataset = load_dataset("folder", tmp_path, rate_hz=50)
    assert (listed(dataset), dataset.layout.sensor.rate_hz) == (
        [("ann", "Squat"), ("ann", "Squat"), ("bob", "Squat")],
        50,
    )
    np.testing.assert_allclose([each.signal.samples for each in dataset.recordings], [first, second, first], atol=1e-5)


def test_spar_needs_no_path():
    population = load_dataset("spar").population()
    assert (len(population), len(population.activities), population.layout.sensor.width) == (10, 7, 3)


@pytest.mark.parametrize("name", [name for name in DATASETS if name not in ("spar", "synthetic")])
def test_a_wrong_path_says_what_was_expected_and_where_to_get_it(name, tmp_path):
    for path in (None, tmp_path, tmp_path / "nowhere"):
        with pytest.raises(InputError, match=r"Expected .*(https://|Each file is)"):
            load_dataset(name, path)


def test_the_synthetic_set_has_the_papers_sizes():
    data = load_dataset("synthetic", as_published=True)
    population = data.population()
    assert population.load(*data.published.test_people).values.shape == (200, 128, 3)
    assert (sum(map(len, population)), len(population.activities)) == (1000, 4)


def test_removing_gravity_keeps_the_movement():
    spar = load_dataset("spar", gyroscope=True)
    before, after = (each.recordings[0].signal.samples for each in (spar, spar.without_gravity()))
    assert np.abs(after[:, :3].mean(axis=0)).max() < 0.01 < after[:, :3].std()
    np.testing.assert_array_equal(after[:, 3:], before[:, 3:])
