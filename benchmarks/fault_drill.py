"""The long fault drill. It fails if anything acknowledged is lost or doubled, or any job or enrolment is left over.

python -m benchmarks.fault_drill [production|embedded [FAULTS [SEED]]]
"""

import sys
import tempfile
from pathlib import Path

from tests.support.drill import embedded_drill, production_drill


def main(deployment="production", faults="52", seed="0"):
    start = {"production": production_drill, "embedded": embedded_drill}[deployment]
    with tempfile.TemporaryDirectory() as folder, start(Path(folder)) as drill:
        print(drill.run(int(faults), int(seed)))


if __name__ == "__main__":
    main(*sys.argv[1:])
