"""Time and memory of `casebench import`: python tests/benchmarks/importing.py [OBSERVATIONS ...] [--points N]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd


def write_metrics(path, observations, points):
    """Hourly series of five metrics a model, each with a daily cycle and one level shift."""
    random, hours = np.random.default_rng(0), np.arange(points)
    times = pd.date_range("2024-01-01", periods=points, freq="h").strftime("%Y-%m-%d %H:%M")
    with path.open("w") as file:
        for number in range(observations // points):
            values = 50 + 2 * np.sin(hours * np.pi / 12) + random.normal(size=points)
            values[random.integers(points // 2, points) :] += 8
            series = {"model": f"model-{number // 5}", "metric": f"metric-{number % 5}"}
            frame = pd.DataFrame({"timestamp": times, **series, "value": values.round(3)})
            frame.to_csv(file, header=not number, index=False)


def import_command(file, dataset, workspace):
    options = f"--dataset={dataset}", f"--workspace={workspace}"
    return [sys.executable, "-m", "casebench.core.cli", "import", file, *options]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("observations", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--points", type=int, default=2000, help="in each series")
    arguments = parser.parse_args()
    for observations in arguments.observations:
        with tempfile.TemporaryDirectory() as scratch:
            write_metrics(file := Path(scratch) / "metrics.csv", observations, arguments.points)
            command = import_command(file, "d", f"{scratch}/w")
            started = time.perf_counter()
            _, status, used = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
            assert status == 0
            seconds, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
            print(f"{observations:,} observations: {seconds:.1f} s, {cpu:.1f} CPU s, {used.ru_maxrss / 1024:,.0f} MB")


if __name__ == "__main__":
    main()
