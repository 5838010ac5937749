"""Detection on labelled real series: python tests/benchmarks/detection.py FOLDER (with series/*.csv and labels.csv)"""

import sys
from pathlib import Path

from casebench.data.sources import find_cases, label_cases, merge_world, read_files

folder = Path(sys.argv[1])
reading = read_files(sorted(folder.glob("series/*.csv")), labels=folder / "labels.csv")
world, _ = merge_world("real", None, reading)
# The benchmark's own rule: the start of each series is for learning, and is not scored.
scored_from = {series.key: series.times[min(int(0.15 * len(series)), 750)] for series in world.series}
cases = [case for case in find_cases("real", world, reading, "detect")[0] if case.as_of >= scored_from[case.key]]
truths = label_cases(cases, reading.incidents)
print(f"windows hit: {len({truth.incident for truth in truths if truth.anomaly})} of {len(reading.incidents)}")
print(f"false cases: {sum(not truth.anomaly for truth in truths)}")
