"""One made-up recording, in the layouts of real apps and devices."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd

from tests.support.people import movement

G = 9.80665
SAMPLES = movement("squat", 99, seconds=10).astype(float).round(5)
GYROSCOPE = np.column_stack([np.sin(np.arange(500) / 16 + phase) for phase in (0, 1, 2)]).round(5)
SECONDS = np.arange(500) / 50
START = pd.Timestamp("2026-03-14 09:30:00")
EPOCH_S = 1_773_480_600
DATES = START + pd.to_timedelta(np.arange(500) * 20, "ms")
GRAVITY = np.tile(SAMPLES.mean(axis=0) / np.linalg.norm(SAMPLES.mean(axis=0)), (500, 1))


def table(times, names, rows, **options):
    return pd.DataFrame(times | dict(zip(names, rows.T, strict=True))).to_csv(index=False, **options)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def logger_table(rows, every=1):
    times = {"time": EPOCH_S * 10**9 + np.arange(0, 500, every) * 20_000_000, "seconds_elapsed": SECONDS[::every]}
    return table(times, "zyx", rows[::every, ::-1])


def sensor_logger(platform, standardised=False):
    sign = -1 if platform == "ios" and not standardised else 1
    files = {
        "Accelerometer.csv": logger_table(sign * G * (SAMPLES - GRAVITY)),
        "Gravity.csv": logger_table(sign * G * GRAVITY),
        "Gyroscope.csv": logger_table(GYROSCOPE),
        "Magnetometer.csv": logger_table(40 * GRAVITY, 5),
        "Location.csv": "time,latitude,longitude,altitude\n" + f"{EPOCH_S}000000000,51.50135,-0.14189,12\n" * 2,
        "Annotation.csv": "",
        "Metadata.csv": f"version,platform,device id,standardisation\n3,{platform},4f2a,{str(standardised).lower()}",
    }
    if platform == "android":
        files["TotalAcceleration.csv"] = logger_table(G * SAMPLES)
    return zipped({f"walk/{name}": text for name, text in files.items()} | {"__MACOSX/._Gravity.csv": "\0\5"})


def phyphox_table(name, unit, rows, seconds=SECONDS):
    return table({"Time (s)": seconds}, [f"{name} {axis} ({unit})" for axis in "xyz"], rows, float_format="%.9E")


def phyphox(pause_at_s=None):
    events = f'"START",0.0E0,{EPOCH_S}.000,"x"\n'
    if pause_at_s:
        events += f'"PAUSE",{pause_at_s},{EPOCH_S + pause_at_s},"x"\n"START",{pause_at_s},{EPOCH_S + 60},"x"\n'
    return zipped(
        {
            "Accelerometer.csv": phyphox_table("Acceleration", "m/s^2", G * SAMPLES),
            "Linear Acceleration.csv": phyphox_table("Linear Acceleration", "m/s^2", G * (SAMPLES - GRAVITY)),
            "Gyroscope.csv": phyphox_table("Gyroscope", "rad/s", GYROSCOPE[::2], SECONDS[::2]),
            "meta/device.csv": '"property","value"\n"deviceModel","iPhone14,2"\n',
            "meta/time.csv": '"event","experiment time","system time","system time text"\n' + events,
        }
    )


ACTIGRAPH_TITLES = (
    "------------ Data File Created By ActiGraph GT3X+ ActiLife v6.13.3 date format M/d/yyyy at 50 Hz ------------\n"
    "Serial Number: NEO0000000000\nStart Time 09:30:00\nStart Date 3/14/2026\nEpoch Period (hh:mm:ss) 00:00:00\n"
    "Download Date 3/15/2026\n--------------------------------------------------\n"
)
PLAIN = table({"time": SECONDS}, "xyz", SAMPLES)
#: Each file, and whether it says when it was recorded.
EXPORTS = {
    "Sensor Logger on iOS": (sensor_logger("ios"), True),
    "Sensor Logger on iOS, standardised": (sensor_logger("ios", standardised=True), True),
    "Sensor Logger on Android": (sensor_logger("android"), True),
    "phyphox": (phyphox(), True),
    "Physics Toolbox": (
        table(
            {"time": SECONDS}, ["ax", "ay", "az", "gFx", "gFy", "gFz"], np.hstack([G * (SAMPLES - GRAVITY), SAMPLES])
        ),
        False,
    ),
    "MetaWear": (
        table(
            {"epoch (ms)": EPOCH_S * 1000 + 20 * np.arange(500), "time (00:00)": DATES, "elapsed (s)": SECONDS},
            ["x-axis (g)", "y-axis (g)", "z-axis (g)"],
            SAMPLES,
        ),
        True,
    ),
    "Axivity": (table({"time": DATES}, "xyz", SAMPLES, header=False), True),
    "ActiGraph": (ACTIGRAPH_TITLES + table({}, [f"Accelerometer {axis}" for axis in "XYZ"], SAMPLES), True),
    "Core Motion": (
        table(
            {"t": SECONDS},
            [f"{part}.{axis}" for part in ("attitude", "gravity", "userAcceleration") for axis in "xyz"],
            np.hstack([GYROSCOPE, GRAVITY, SAMPLES - GRAVITY]),
        ),
        False,
    ),
    "a spreadsheet's Unicode text": (PLAIN.replace(",", "\t").encode("utf-16"), False),
    "gzip": (gzip.compress(PLAIN.encode()), False),
}
EXPORTS = {name: (data if isinstance(data, bytes) else data.encode(), dated) for name, (data, dated) in EXPORTS.items()}

_SCRAPS = [
    *'",;\t \n\r\0-:.e/',
    "1e999",
    "nan",
    "99",
    "9" * 30,
    "x",
    "time",
    "ms",
    "\u2212",
    "PM",
    "+25:00",
    "{",
    "[",
    "\r\n",
]


def damaged(seed, count):
    """Files and bodies with cuts, repeats and scraps, mostly near the top, where a reader decides things."""
    rng = np.random.default_rng(seed)
    body = json.dumps({"timestamps": SECONDS.tolist(), "started_at": "2026-03-14 09:30", "samples": SAMPLES.tolist()})
    whole = [(data, "file") for data, _ in EXPORTS.values()]
    whole += [(body.encode(), "json"), (np.column_stack([SECONDS, SAMPLES]).astype("<f4").tobytes(), "float32")]

    def harm(data):
        for _ in range(rng.integers(1, 6)):
            at, size = int(len(data) * rng.random() ** 8), int(rng.geometric(0.1))
            scrap = _SCRAPS[rng.integers(len(_SCRAPS))].encode()
            harms = (
                scrap + data[at:],
                data[at + size :],
                data[at : at + size] + data[at:],
                rng.bytes(4) + data[at + 4 :],
            )
            data = data[:at] + [*harms, b"", data[at:].replace(data[at : at + 1], scrap)][rng.integers(6)]
        return data

    for _ in range(count):
        data, form = whole[rng.integers(len(whole))]
        if data.startswith(b"PK") and rng.random() < 0.8:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
            yield zipped({name: harm(own) if rng.random() < 0.4 else own for name, own in files.items()}), form
        else:
            yield harm(data), form
