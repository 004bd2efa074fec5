"""Exporting and erasing a patient with three years of daily sessions, while another patient uploads.

python -m benchmarks.long_history [OTHER_CHECKOUT]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np

from benchmarks.speed import WINDOWS, report, session
from benchmarks.stage import COHORT, RATE_HZ, copy_rows, path_of, running, seconds, staged

DAYS, MINUTES = 3 * 365, 15


def give_history(stage, person):
    first = stage.client.upload(COHORT, person, session(MINUTES), rate_hz=RATE_HZ, started_at=datetime.now(UTC))["id"]
    stage.settle()
    with stage.database.write() as db:
        days = f"generate_series(1, {DAYS}) n WHERE t.id = '{first}'"
        copy_rows(db, "recordings", days, id="'day' || n", started_at="t.started_at - n * interval '1 day'")
        copies = f"recordings o, recordings r WHERE o.id = '{first}' AND t.recording_key = o.key AND r.id LIKE 'day%'"
        for table in ("chunks", "analyses"):
            copy_rows(db, table, copies, recording_key="r.key")


def export(stage, person):
    start = time.perf_counter()
    with stage.http.stream("GET", f"{path_of(person)}/export") as reply:
        pieces = reply.iter_raw()
        size = len(next(pieces))
        first_s = time.perf_counter() - start
        size += sum(map(len, pieces))
    report("Export", f"first byte after {first_s:.2f} s; {size / 1e9:.1f} GB in {time.perf_counter() - start:.0f} s")


def erase(stage, person, other):
    with ThreadPoolExecutor(1) as pool:
        erasing, waits_s = pool.submit(seconds, lambda: stage.http.delete(path_of(person)).raise_for_status()), []
        while not erasing.done():
            waits_s.append(seconds(stage.client.upload, COHORT, other, WINDOWS[0], rate_hz=RATE_HZ))
            time.sleep(0.05)
    meanwhile = f"{1000 * np.median(waits_s):.0f} ms at the median, and {1000 * max(waits_s):.0f} ms at most"
    report("Erasure", f"{erasing.result():.1f} s; another patient's uploads meanwhile took {meanwhile}")


def main(checkout=None):
    with staged(**running(checkout) if checkout else {}) as stage:
        person, other = stage.enrol("veteran"), stage.enrol("newcomer")
        give_history(stage, person)
        all_days = f"{path_of(person)}/adherence?start={np.datetime64('today') - DAYS}"
        report("Adherence for all of it", f"{stage.get_ms(all_days):.0f} ms")
        export(stage, person)
        erase(stage, person, other)


if __name__ == "__main__":
    main(*sys.argv[1:])
