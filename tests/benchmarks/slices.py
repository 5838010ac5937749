"""Where real incidents were, and how long a large case takes.

python tests/benchmarks/slices.py FOLDER     with causes.jsonl and a Parquet file for each incident
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from casebench import Workspace
from casebench.core.store.results import get_result
from casebench.core.store.workspace import open_store


def located(folder, name, data, dimensions, at):
    """The finding's location, through `triage` with one alert."""
    workspace = Workspace(folder)
    alerts = pd.DataFrame({"timestamp": [at]})
    workspace.triage(data, dataset=name, alerts=alerts, dimensions=dimensions, monitored="service")
    [case_id] = workspace.cases(name).case_id
    return get_result(open_store(folder), name, case_id).result


def f1(pairs):
    hits = sum(where in true for named, true in pairs for where in named)
    return 2 * hits / sum(len(named) + len(true) for named, true in pairs)


def large(cells=(50, 20, 10, 5, 2), periods=10):
    draws, places = np.random.default_rng(0), np.indices((periods, *cells)).reshape(len(cells) + 1, -1)
    sizes = draws.poisson(30, places.shape[1]) + 1
    rates = np.where((places[0] == periods - 1) & (places[2] == 3) & (places[4] == 1), 0.12, 0.05)
    table = pd.DataFrame({f"d{number}": column.astype(str) for number, column in enumerate(places[1:], 1)})
    times = pd.Timestamp("2026-01-01") + pd.to_timedelta(places[0], "h")
    return table.assign(timestamp=times, value=draws.binomial(sizes, rates) / sizes, sample_size=sizes)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    causes = [json.loads(line) for line in (folder / "causes.jsonl").read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            located(scratch, f"i{number}", folder / each["file"], each["dimensions"], each["timestamp"])
            for number, each in enumerate(causes)
        ]
        pairs = [(result.finding.location, each["location"]) for result, each in zip(results, causes, strict=True)]
        half = len(pairs) // 2
        print(
            f"F1 {f1(pairs):.2f} on {len(pairs)} incidents; the halves: {f1(pairs[:half]):.2f}, {f1(pairs[half:]):.2f}"
        )
        print(pd.Series([result.disposition for result in results]).value_counts().to_dict())
        print(f"{sum(not check.passed for result in results for check in result.checks)} failed checks")

        table, started = large(), time.perf_counter()
        result = located(scratch, "large", table, [*table.columns[:5]], table.timestamp.max())
        print(f"100,000 cells: {result.finding.location} in {result.latency:.2f} s")
        print(f"With the import of its {len(table):,} rows: {time.perf_counter() - started:.1f} s")
