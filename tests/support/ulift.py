"""Made-up workouts, saved in uLift's published format."""

from zlib import crc32

import numpy as np

from tests.support.sessions import GYM, RATE_HZ, made_up_set, rest

SAMPLE, SET_START, SET_END = 1, -1, -2


def save_workout(folder, person, when, *sets):
    """Save sets of `(activity, repetitions)`, with 6 s of rest before and after each."""
    stem = folder / person / f"{person}_2019_{when}"
    stem.parent.mkdir(exist_ok=True)
    rng, rows, clock_ms = np.random.default_rng(crc32(stem.name.encode())), [], 5000
    for number, (activity, repetitions) in enumerate(sets):
        done = made_up_set(GYM[activity], repetitions, 2, rng)
        for samples, mark in ((rest(6, done[0], rng), SET_START), (done, SET_END), (rest(6, done[0], rng), None)):
            times_ms = clock_ms + np.arange(len(samples)) * 1000 // RATE_HZ
            clock_ms = times_ms[-1] + 1000 // RATE_HZ
            rows += np.column_stack([np.full(len(samples), SAMPLE), times_ms, samples * 9.80665]).tolist()
            rows += [[mark, clock_ms, 0, 0, 0]] if mark else []
        info = stem.with_name(f"{stem.name}_segment{number:02}_{GYM[activity]:02}.info")
        info.write_text(f"{person}\n{GYM[activity]},{activity},{repetitions}\n")
    np.savetxt(f"{stem}_whole.csv", rows, delimiter=",", fmt="%.10g")
