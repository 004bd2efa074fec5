import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinetune_ml import InputError
from kinetune_ml.tables import read_table
from tests.support.people import movement

SAMPLES = movement("squat", seconds=2).round(4)
SECONDS = np.arange(100) / 50
DATES = pd.Timestamp("2026-03-14 23:59:59") + pd.to_timedelta(SECONDS, "s")
TIMES = {
    "time": SECONDS,
    "Elapsed (ms)": (SECONDS * 1000).round().astype(int),
    "epoch": (1.7e12 + SECONDS * 1000).astype(int),
    "timestamp": [str(date) for date in DATES],
    "Date": DATES.strftime("%d/%m/%Y %H:%M:%S.%f"),
}


@given(
    time=st.sampled_from(list(TIMES)),
    names=st.sampled_from(
        [("x", "y", "z"), ("AX", "AY", "AZ"), ("accX", "accY", "accZ"), ("X-Axis (g)", "Y-Axis (g)", "Z-Axis (g)")]
    ),
    order=st.permutations(range(5)),
    marks=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
    title=st.sampled_from(["", "Knee study, week 2\n\n", "\ufeff"]),
    line_end=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path_factory, time, names, order, marks, title, line_end):
    frame = pd.DataFrame({time: TIMES[time], "battery": 80, **dict(zip(names, SAMPLES.T, strict=True))}).iloc[:, order]
    file = tmp_path_factory.getbasetemp() / "saved.csv"
    file.write_bytes(
        (title + frame.to_csv(sep=marks[0], decimal=marks[1], index=False, lineterminator=line_end)).encode()
    )
    signal = read_table(file).signal
    np.testing.assert_allclose(signal.samples, SAMPLES, atol=1e-6)
    np.testing.assert_allclose(signal.times_s, SECONDS, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("x,y,z\n0,0,1\n0,0,1\n", "no times"),
        ("t,x,y,z\n0,0,0,1\n1,0,,1\n", "row 2"),
        ("t,x,y,z\n0,0,0,1\n1,0,oops,1\n", "row 2"),
        ("t,x,y,z\n0,0,oops,1\n1,0,0,1\n2,0,0,1\n", "row 1"),
        ("t,x,y,z\n0,0,0,1\n1,0,0,1,7\n", "same number of cells"),
        ("t,x,y,z\n2026-01-01,0,0,1\nsoon,0,0,1\n", "row 2"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=f"bad.csv.*{cause}"):
        read_table(tmp_path / "bad.csv")


def test_a_row_of_units_under_the_header_is_read(tmp_path):
    (tmp_path / "units.csv").write_text("time,x,y,z\nms,g,g,g\n0,0,0,\N{MINUS SIGN}1\n20,0,0,1\n", encoding="utf-8")
    signal = read_table(tmp_path / "units.csv").signal
    assert (signal.rate_hz, signal.samples[0, 2]) == (50, -1)
