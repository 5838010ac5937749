"""What one more day costs `triage`: python tests/benchmarks/updating.py [--series N] [--days N]"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd


def hourly(series, days):
    """Five metrics a model, each with a daily cycle and a bad few hours about once a month."""
    random, hours = np.random.default_rng(0), np.arange(24 * days)
    times = pd.date_range(end="2026-01-01 23:00", periods=len(hours), freq="h").strftime("%Y-%m-%d %H:%M")
    for number in range(series):
        values = 50 + 2 * np.sin(hours * np.pi / 12) + random.normal(size=len(hours))
        for start in np.flatnonzero(random.random(len(hours)) < 1 / (24 * 30)):
            values[start : start + 6] += random.choice([-1, 1]) * random.uniform(5, 15)
        named = {"model": f"model-{number // 5}", "metric": f"metric-{number % 5}"}
        yield pd.DataFrame({"timestamp": times, **named, "value": values.round(3)})


def seconds(frame, folder):
    frame.to_csv(file := folder / "metrics.csv", index=False)
    command = [sys.executable, "-m", "casebench.core.cli", "triage", file, f"--workspace={folder}/w"]
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--series", type=int, default=100)
parser.add_argument("--days", type=int, default=365, help="that are stored")
arguments = parser.parse_args()
whole = pd.concat(hourly(arguments.series, arguments.days + 3))
dates = whole.timestamp.str[:10]
days = sorted(set(dates))
for stored in (arguments.days, arguments.days // 10):
    with tempfile.TemporaryDirectory() as scratch:
        first = seconds(whole[dates.isin(days[-3 - stored : -3])], Path(scratch))
        update = np.median([seconds(whole[dates == day], Path(scratch)) for day in days[-3:]])
    print(f"{stored} days: {first:.1f} s at first, {update:.1f} s for one more day ({update / first:.0%})")
