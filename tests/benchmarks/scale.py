"""How the commands grow with the number of cases: python tests/benchmarks/scale.py [SMALL LARGE]

Each command is a whole process. CPU time and memory include its workers. Memory is the largest sum of resident sizes,
sampled ten times a second, so it counts shared libraries once per process.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

MOST_MEGABYTES = 1500
SLACK = 1.2
"""Ten times the cases may take twelve times as long."""


def commands(cases):
    return {
        "generate": ["--dataset", "exam", "--cases", str(cases)],
        "run": ["--dataset", "exam", "--name", "timed"],
        "score": ["timed"],
        "export": ["findings", "timed", "--output", "findings.parquet"],
    }


def resident(process):
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            total += member.memory_info().rss
    return total


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(arguments, folder):
    """Wall seconds, CPU seconds and peak megabytes."""
    command = [Path(sys.executable).with_name("casebench"), *arguments, "--workspace", "workspace"]
    started, cpu, peak = time.perf_counter(), children_cpu(), 0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            peak = max(peak, resident(watched))
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{arguments[0]} ended with code {process.returncode}.")
    return time.perf_counter() - started, children_cpu() - cpu, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=int, nargs="?", default=6000)
    parser.add_argument("large", type=int, nargs="?", default=60_000)
    options = parser.parse_args()
    figures = {}
    for cases in (options.small, options.large):
        with TemporaryDirectory() as folder:
            for name, arguments in commands(cases).items():
                wall, cpu, peak = figures[name, cases] = measure([name, *arguments], folder)
                print(f"{name:8} {cases:7,} cases {wall:6.1f} s wall {cpu:6.1f} s CPU {peak:6,.0f} MB", flush=True)
    allowed, missed = SLACK * options.large / options.small, False
    for name in commands(0):
        small, large = figures[name, options.small], figures[name, options.large]
        print(f"{name:8} wall ×{large[0] / small[0]:.1f} (at most ×{allowed:.1f}), CPU ×{large[1] / small[1]:.1f}")
        missed |= large[0] > allowed * small[0] or large[2] > MOST_MEGABYTES
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
