"""Promoting and rolling back under load with 1,000 enrolled people; and, given data, a candidate with shuffled labels.

python -m benchmarks.rollout [DATA_DIR]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import load
from benchmarks.speed import FLOAT32, WINDOWS
from benchmarks.stage import COHORT, RATE_HZ, path_of, seconds, staged
from kinetune import population
from kinetune_ml.datasets import load_dataset
from tests.support.drill import shuffle_training_labels


def under_load(stage):
    client = stage.client
    client.wait_for_job(client.start_training(COHORT, promote="never", seed=1)["id"])
    people = stage.clone(stage.enrol("model"), "p", 1000, with_recordings=True)
    route, token = f"predictions?rate_hz={RATE_HZ}", stage.deployment.token
    requests = [load.post(f"{path_of(each)}/{route}", WINDOWS[0].tobytes(), FLOAT32, token) for each in people]

    def move():
        # The first rollback comes in the middle of a rollout, and the second after one.
        client.set_live(COHORT, 2)
        time.sleep(5)
        for version in (1, 2, 1):
            client.set_live(COHORT, version)
            print(f"Everyone had version {version} after {seconds(stage.settle):.0f} s.", flush=True)

    with ThreadPoolExecutor(1) as pool:
        moving, latencies = pool.submit(move), []
        while not moving.done():
            latencies += load.run(stage.deployment.port, requests, 10, connections=4, per_second=100)
        moving.result()
    print(f"{len(latencies):,} predictions, none failed; p99 {1000 * np.quantile(latencies, 0.99):.0f} ms.")


def shuffled(stage, data):
    dataset = population.ensure_cohort(stage.client, "mex", load_dataset("mex-act", data))
    population.upload(stage.client, "mex", dataset.recordings, "training")
    population.train(stage.client, "mex")
    shuffle_training_labels(stage.deployment, "mex")
    print(population.describe_training(population.train(stage.client, "mex")))


def main(data=None):
    with staged() as stage:
        if data:
            shuffled(stage, data)
        under_load(stage)


if __name__ == "__main__":
    main(*sys.argv[1:])
