"""Time and memory to upload 100 Hz recordings of growing length, and other users' predictions meanwhile.

python -m benchmarks.large_uploads
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import msgspec
import numpy as np
import polars as pl
import psutil

from benchmarks.timing import show_machine
from kinetune import Client
from tests.support import deployments
from tests.support.clinic import Clinic
from tests.support.people import movement
from tests.support.servers import postgres_server

MINUTES = (48, 120, 480)


def bodies(minutes):
    rows = movement("row", 99, 60 * minutes, rate_hz=100).astype(float).round(6)
    dates = np.datetime64("2026-03-14T09:30:00", "ms") + 10 * np.arange(len(rows))
    yield (
        "CSV with dates",
        "text/csv",
        pl.DataFrame({"time": dates, **dict(zip("xyz", rows.T, strict=True))}).write_csv().encode(),
    )
    yield (
        "JSON",
        "application/json",
        msgspec.json.encode({"samples": rows.tolist(), "timestamps": (np.arange(len(rows)) / 100).tolist()}),
    )
    yield "float32", "application/octet-stream", rows.astype("<f4").tobytes()


def upload(deployment, path, media_type, body):
    pieces = (body[at : at + 2**20] for at in range(0, len(body), 2**20))
    headers = {"Authorization": f"Bearer {deployment.token}", "Content-Type": media_type}
    start = time.perf_counter()
    url = f"{deployment.url}{path}/recordings?purpose=session&rate_hz=100"
    httpx.post(url, content=pieces, headers=headers, timeout=300).raise_for_status()
    return time.perf_counter() - start


def memory_mb(process):
    return sum(each.memory_info().rss for each in (process, *process.children())) / 1e6


def main():
    show_machine()
    print(
        "| Body | Minutes | MB | Upload | Peak memory | Predictions meanwhile: median, slowest |\n" + "|---" * 6 + "|"
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres_server() as postgres,
        deployments.production(Path(folder), postgres, KINETUNE_MAX_SIGNAL_MB="512") as deployment,
        Client(deployment.url, deployment.token) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        clinic, api = Clinic.new(client), psutil.Process(deployment.processes["api"].pid)
        other, uploader = clinic.enrolled(), clinic.admit()
        for minutes in MINUTES:
            for name, media_type, body in bodies(minutes):
                sending, waits, peak = pool.submit(upload, deployment, clinic.path(uploader), media_type, body), [], 0
                while not sending.done():
                    start = time.perf_counter()
                    clinic.predict(other)
                    waits.append(1000 * (time.perf_counter() - start))
                    peak = max(peak, memory_mb(api))
                    time.sleep(0.02)
                cells = f"{len(body) / 1e6:.0f} | {sending.result():.1f} s | {peak:.0f} MB"
                print(f"| {name} | {minutes} | {cells} | {np.median(waits):.0f} ms, {max(waits):.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
