import json
from contextlib import suppress
from datetime import UTC

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinetune_ml import FrameSensor, InputError, MotionSensor, cut_windows
from kinetune_ml.reading import Hints, read_path, read_signal
from kinetune_ml.signals.layout import Layout
from tests.support import exports
from tests.support.exports import DATES, EPOCH_S, EXPORTS, GRAVITY, GYROSCOPE, PLAIN, SAMPLES, SECONDS, START, G, table

SENSOR = MotionSensor(rate_hz=50)
WITH_GYROSCOPE = MotionSensor(channels=("ax", "ay", "az", "gx", "gy", "gz"), rate_hz=50)
COUNT = np.arange(500)
TIMES = {
    "time": SECONDS,
    "t": COUNT * 20,
    "Elapsed (ms)": COUNT * 20,
    "uptime": 5 * 10**13 + COUNT * 20_000_000,
    "Zeit": SECONDS,
    "epoch": EPOCH_S * 1000 + COUNT * 20,
    "timestamp_us": EPOCH_S * 10**6 + COUNT * 20_000,
    "timestamp": [str(date) for date in DATES],
    "Date": DATES.strftime("%d/%m/%Y %H:%M:%S.%f"),
    "Datetime": DATES.strftime("%b %d, %Y %I:%M:%S.%f %p"),
    "Time UTC": DATES.strftime("%Y-%m-%dT%H:%M:%S.%f+00:00"),
    "clock": [text[:-3] for text in DATES.strftime("%H:%M:%S:%f")],
    "Date, to the second": DATES.strftime("%d.%m.%Y %H:%M:%S"),
    "Date, as a spreadsheet counts": 46095 + (34200 + SECONDS) / 86400,
}
DATED = ("epoch", "timestamp_us", "timestamp", "Date", "Datetime", "Time UTC", *list(TIMES)[-2:])


def read(text, sensor=SENSOR, form="file", **hints):
    return read_signal(text if isinstance(text, bytes) else text.encode(), sensor, Hints(**hints), form=form)


def assert_is_the_recording(reading, dated=False):
    np.testing.assert_allclose(reading.signal.samples[:, :3], SAMPLES, atol=1e-5)
    np.testing.assert_allclose(reading.signal.times_s, SECONDS, atol=1e-5)
    assert [round((date.replace(tzinfo=None) - START).total_seconds(), 3) for date in reading.dates] == [0] * dated


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_with_no_options(name):
    data, dated = EXPORTS[name]
    assert_is_the_recording(read(data), dated)


@settings(max_examples=150)
@given(
    time=st.sampled_from(list(TIMES)),
    names=st.sampled_from(["xyz", ("AX", "AY", "AZ"), ("accX", "accY", "accZ"), [f"{a}-Axis (m/s²)" for a in "XYZ"]]),
    order=st.permutations(range(1, 6)),
    marks=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", "."), (",", ",")]),
    title=st.sampled_from(["", "Knee study, week 2\n\n", "sep=;\n", "# 1, 2 and 3\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\n\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
)
def test_a_file_reads_the_same_however_it_was_saved(time, names, order, marks, title, line_end, encoding):
    rows = SAMPLES * (G if "m/s" in names[0] else 1)
    frame = pd.DataFrame({time: TIMES[time], "latitude": 51.5, "id": "a1", **dict(zip(names, rows.T, strict=True))})
    text = frame.iloc[:, [0, *order]].to_csv(sep=marks[0], decimal=marks[1], index=False, lineterminator=line_end)
    assert_is_the_recording(read((title.replace("\n", line_end) + text).encode(encoding)), time in DATED)


@pytest.mark.parametrize("data", [exports.sensor_logger("ios"), exports.phyphox()], ids=["Sensor Logger", "phyphox"])
def test_a_zips_sensors_are_brought_onto_one_clock(data):
    for sensor in (WITH_GYROSCOPE, None):
        reading = read(data, sensor)
        assert_is_the_recording(reading, dated=True)
        np.testing.assert_allclose(reading.signal.samples[:-1, 3:], GYROSCOPE[:-1], atol=0.01)


def test_an_exports_own_sign_for_gravity_wins_and_otherwise_the_senders_does():
    assert_is_the_recording(read(exports.phyphox(), platform="ios"), dated=True)
    assert_is_the_recording(read(exports.sensor_logger("ios"), platform="android"), dated=True)
    both = read(table({"t": SECONDS}, WITH_GYROSCOPE.channels, np.hstack([-SAMPLES, GYROSCOPE])), None, platform="iOS")
    np.testing.assert_allclose(both.signal.samples, np.hstack([SAMPLES, GYROSCOPE]), atol=1e-5)


def test_a_pause_that_the_clock_skipped_is_a_gap():
    signal = read(exports.phyphox(pause_at_s=4)).signal
    np.testing.assert_allclose(signal.times_s[[199, 200]], [3.98, 60], atol=1e-5)


@pytest.mark.parametrize(("names", "scale"), [("{} (deg/s)", 1), ("{} (°/s)", 1), ("gyro_{}", 1), ("gyro_{}", 0.2)])
def test_degrees_a_second_become_radians(names, scale):
    tilt = scale * np.sin(2 * SECONDS)
    gravity = np.column_stack([0 * tilt, np.sin(tilt), np.cos(tilt)]) + (SAMPLES - SAMPLES.mean(axis=0)) / 50
    turning = np.outer(2 * scale * np.cos(2 * SECONDS), [1, 0, 0])
    text = table({"t": SECONDS}, [*"xyz", *map(names.format, "xyz")], np.hstack([gravity, np.degrees(turning)]))
    np.testing.assert_allclose(read(text, WITH_GYROSCOPE).signal.samples[:, 3:], turning, atol=1e-5)


def test_devices_are_matched_to_channels_by_name():
    sensor = MotionSensor(channels=[f"{place}_a{axis}" for place in ("wrist", "ankle") for axis in "xyz"], rate_hz=50)
    names = [f"{place} Acc {axis}" for place in ("Ankle", "Wrist") for axis in "XYZ"]
    text = table({"time": SECONDS}, names, np.hstack([-SAMPLES, SAMPLES]))
    assert_is_the_recording(read(text, sensor))
    with pytest.raises(InputError, match="columns option"):
        read(text)
    assert_is_the_recording(read(text, columns="Time, wrist acc x, 6, 7"))


def test_frames_are_read_after_their_time():
    frames = np.arange(40.0).reshape(10, 4) % 7
    reading = read(table({"t": np.arange(10)}, "abcd", frames, header=False), FrameSensor(shape=(2, 2)))
    assert (reading.signal.rate_hz, reading.signal.samples.tolist()) == (1, frames.tolist())


@pytest.mark.parametrize("times", [{"time": SECONDS}, {}])
def test_empty_cells_are_never_filled_in_across_a_gap(times):
    holed = SAMPLES.copy()
    holed[[3, *range(100, 200)], 1] = np.nan
    reading = read(table(times, "xyz", holed) + "\n,,\nEnd of file\n", rate_hz=50)
    assert reading.skipped_rows == 101
    np.testing.assert_allclose(reading.signal.times_s, SECONDS[~np.isnan(holed[:, 1])], atol=1e-6)
    assert cut_windows(reading.signal, Layout(sensor=SENSOR)).start_s.tolist() == [4]


def test_a_row_of_units_under_the_header_and_a_repeated_header_are_passed_over():
    _, *rows = table({"time": COUNT * 20}, "xyz", 1000 * SAMPLES).replace("-", "\N{MINUS SIGN}").splitlines()
    assert_is_the_recording(read("\n".join(["time,x,y,z", "ms,mg,mg,mg", *rows[:99], "time,x,y,z", *rows[99:]])))


@pytest.mark.parametrize("rows", [slice(1, 2), slice(5, 6), slice(1, None)])
def test_full_width_digits_are_digits(rows):
    lines, wide = PLAIN.split("\n"), {ord(mark): ord(mark) + 0xFEE0 for mark in "0123456789.-"}
    lines[rows] = [line.translate(wide) for line in lines[rows]]
    assert_is_the_recording(read("\n".join(lines)))


def test_a_spreadsheets_row_of_totals_is_no_sample():
    text = table({"note": "", "time": SECONDS}, "xyz", SAMPLES)
    assert_is_the_recording(read(text + "Total,2495,1,2,3\n"))


def test_a_date_and_a_time_of_day_in_two_columns_are_one_date():
    times = {"Date": DATES.strftime("%Y-%m-%d"), "Time": DATES.strftime("%H:%M:%S.%f")}
    assert_is_the_recording(read(table(times, "xyz", SAMPLES)), dated=True)


def test_a_day_and_month_that_could_change_places_are_not_guessed_unless_midnight_tells():
    def dates(start):
        times = (pd.Timestamp(start) + pd.to_timedelta(SECONDS, "s")).strftime("%d/%m/%Y %H:%M:%S.%f")
        return [(date.month, date.day) for date in read(table({"time": times}, "xyz", SAMPLES)).dates]

    assert dates("2026-03-04 09:00") == [(4, 3), (3, 4)]
    assert dates("2026-03-04 23:59:55") == [(3, 4)]


@pytest.mark.parametrize(
    "spelling", ["2026-03-14T10:30:00+01:00", "2026-03-14T10:30:00 01:00", "14 March 2026 10:30 UTC+1", EPOCH_S * 1000]
)
def test_json_reads_the_same_however_it_was_saved(spelling):
    fields = {"Samples": (-G * SAMPLES).tolist(), "RATE_HZ": "50", "units": "m/s²", "platform": "iOS"}
    fields["started_at"] = spelling
    reading = read(json.dumps(fields, indent=1).encode("utf-16"), form="json")
    assert_is_the_recording(reading)
    assert reading.hints.started_at == START.replace(tzinfo=UTC)


@pytest.mark.parametrize("count", [9, 300, 400, 500])
def test_float32_rows_are_read_with_or_without_their_seconds(count):
    plain, timed = (rows[:count].astype("<f4").tobytes() for rows in (SAMPLES, np.column_stack([SECONDS, SAMPLES])))
    for data, hints in ((plain, {"rate_hz": 50}), (timed, {"rate_hz": 50}), (timed, {})):
        signal = read(data, form="float32", **hints).signal
        np.testing.assert_allclose(
            np.column_stack([signal.times_s, signal.samples])[-1], [SECONDS[count - 1], *SAMPLES[count - 1]], atol=1e-5
        )
    with pytest.raises(InputError, match="no times"):
        read(plain, form="float32")


def test_float32_rows_of_a_stated_width_are_read_as_that_or_refused():
    assert_is_the_recording(read(SAMPLES.astype("<f4").tobytes(), form="float32", rate_hz=50, channels=3))
    for rows in (np.tile(SAMPLES, 2), np.column_stack([SECONDS, SAMPLES]), SAMPLES.T):
        with pytest.raises(InputError) as refusal:
            read(rows.astype("<f4").tobytes(), form="float32", rate_hz=50, channels=rows.shape[1])
        assert refusal.value.code == "wrong_channels"


def test_clipping_is_flagged():
    hard = GRAVITY + 6 * (SAMPLES - GRAVITY)
    assert [read(table({"t": SECONDS}, "xyz", rows)).is_clipped for rows in (hard, hard.clip(-2, 2))] == [False, True]


TILTING = np.column_stack([0 * SECONDS, np.sin(np.sin(SECONDS)), np.cos(np.sin(SECONDS))])
REFUSED = {
    "empty": ("", "unreadable"),
    "no times": (table({}, "xyz", SAMPLES), "no_times"),
    "a count of rows for times": (table({"": COUNT}, "xyz", SAMPLES), "no_times"),
    "a word for a number": (PLAIN.replace("\n1.0,", "\n1.0,oops"), "bad_cell"),
    "a word for a time": (table({"t": ["soon", *DATES[1:]]}, "xyz", SAMPLES), "bad_cell"),
    "a cell too many": (PLAIN.replace("\n1.0,", "\n1.0,7,"), "ragged_rows"),
    "decimal commas between commas": (PLAIN.replace(".", ","), "ragged_rows"),
    "gravity removed, in g": (table({"t": SECONDS}, "xyz", SAMPLES - GRAVITY), "no_gravity"),
    "gravity removed, in m/s2": (table({"t": SECONDS}, "xyz", G * (SAMPLES - SAMPLES.mean(axis=0))), "no_gravity"),
    "gravity alone": (table({"t": SECONDS}, "xyz", G * TILTING), "gravity_only"),
    "a gyroscope": (exports.phyphox_table("", "rad/s", SAMPLES), "wrong_sensor"),
    "a magnetometer": (table({"t": SECONDS}, ["Bx", "By", "Bz"], SAMPLES), "wrong_sensor"),
    "units that gravity contradicts": (exports.phyphox_table("Acceleration", "m/s^2", SAMPLES), "wrong_units"),
    "too slow": (table({"time (s)": 25 * SECONDS}, "xyz", SAMPLES), "rate_too_low"),
    "columns with no names": (
        table({"t": SECONDS}, "abcdef", np.hstack([SAMPLES] * 2), header=False),
        "ambiguous_columns",
    ),
    "an axis missing": (table({"time": SECONDS, "elapsed": SECONDS}, "yz", SAMPLES[:, 1:]), "wrong_channels"),
    "a cut zip": (exports.phyphox()[:-99], "unreadable"),
    "a workbook": (exports.zipped({"xl/workbook.xml": ""}), "unreadable"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, case):
    data, code = REFUSED[case]
    (tmp_path / "bad.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(InputError, match=r"bad\.csv") as caught:
        read_path(tmp_path / "bad.csv", SENSOR)
    assert caught.value.code == code


@pytest.mark.parametrize("name", ["gzip", "phyphox"])
def test_a_compressed_file_is_limited_by_its_inflated_size(name):
    with pytest.raises(InputError, match="over the limit"):
        read_signal(EXPORTS[name][0], SENSOR, max_bytes=len(PLAIN) - 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(seed):
    refused = 0
    for data, form in exports.damaged(seed, 60):
        with suppress(InputError):
            refused += 1
            assert np.isfinite(read(data, form=form).signal.samples).all()
            refused -= 1
    assert 0 < refused < 60
