"""The Models page in Chromium, with 200 models of seven daily series over a year: python tests/benchmarks/models.py"""

import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from workbench import CHART, go_to, print_times, timed

from casebench import Workspace
from casebench.core.store.workspace import open_store
from support.browser import casebench_app, chromium, serving, tab
from support.portfolio import portfolio

MODELS, DAYS, REPEATS = 200, 365, 10
METRICS = ("auc", "ks", "psi", "mean_score", "volume", "missing_rate_all", "latency")


def fill(workspace):
    random, names = np.random.default_rng(1), [f"model_{number:03}" for number in range(MODELS)]
    moves = [(name, "auc", start := int(random.integers(60, DAYS)), start + 40, -12) for name in names[::2]]
    rows = portfolio(DAYS, *moves, series=[(name, metric) for name in names for metric in METRICS])
    rules = pd.DataFrame(
        {"model": names, "metric": "auc", "owner": [f"Team {n % 12}" for n in range(MODELS)], "lower": 95}
    )
    workspace.triage(rows, rules=rules)


def main():
    times = defaultdict(list)
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        fill(workspace := Workspace(folder))
        print(f"{len(workspace.cases('triage')):,} cases in {len(workspace.incidents('triage')):,} incidents")
        with tab(browser) as page, serving(folder, casebench_app()) as url:
            page.goto(f"{url}/decisions")
            for number in range(2 * REPEATS):
                if fresh := number % 2 == 0:
                    open_store(folder).work.path.touch()
                times[f"open Models{', just after a write' * fresh}"].append(go_to(page, "Models", "200 models"))
                opener = page.get_by_role("link", name="Open model").first
                times["open a model"].append(timed(page, opener.click, f"text('h1').includes('model_') && {CHART}"))
        started = time.perf_counter()
        workspace.model_report("triage", "2026-10-01", "2026-12-31", output=(report := Path(folder) / "report.html"))
        print(f"a quarter's report: {time.perf_counter() - started:.1f} s, {report.stat().st_size / 1e6:.1f} MB")
    print_times(times)


if __name__ == "__main__":
    main()
