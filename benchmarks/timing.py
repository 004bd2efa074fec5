"""Timing rivals side by side."""

import os
import platform
import time
from statistics import median


def race(rivals, rounds=15, calls=1):
    """Median seconds a call. Rivals take turns, so that a slow spell of the machine hits them all."""
    times = {name: [] for name in rivals}
    for run in rivals.values():
        run()
    for _ in range(rounds):
        for name, run in rivals.items():
            start = time.perf_counter()
            for _ in range(calls):
                run()
            times[name].append((time.perf_counter() - start) / calls)
    return {name: median(own) for name, own in times.items()}


def show(title, seconds, ours="kinetune"):
    print(title)
    for name, own in seconds.items():
        ratio = "" if name == ours else f"{own / seconds[ours]:8.1f}x"
        print(f"  {name:<24}{own * 1e3:12.3f} ms{ratio}")


def show_machine():
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
