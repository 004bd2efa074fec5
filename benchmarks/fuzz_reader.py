"""A long fuzz run on the reader. Any error but a refusal ends it.

python -m benchmarks.fuzz_reader [COUNT]
"""

import sys
import time
from collections import Counter

from kinetune_ml import InputError, MotionSensor
from kinetune_ml.reading import read_signal
from tests.support.exports import damaged


def main(count="10000"):
    outcomes, slowest_s = Counter(), 0
    for data, form in damaged(1000, int(count)):
        start = time.perf_counter()
        try:
            read_signal(data, MotionSensor(rate_hz=50), form=form)
            outcomes["read"] += 1
        except InputError as error:
            outcomes[error.code] += 1
        slowest_s = max(slowest_s, time.perf_counter() - start)
    print(dict(outcomes), f"The slowest took {slowest_s:.2f} s.")


if __name__ == "__main__":
    main(*sys.argv[1:])
