"""The workbench in Chromium: a first start, and its pages with 100,000 findings per run.

python tests/benchmarks/workbench.py

A hundred real cases and their results are copied under new IDs, since only the number of rows matters here.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from casebench.core.datasets import generate_dataset
from casebench.core.runs.runner import execute_run
from casebench.core.runs.spec import RunSpec
from casebench.core.store.workspace import open_store
from support.browser import casebench_app, chromium, serving, settle, tab

CASES, COPIES, REPEATS = 100, 1000, 10
_ID, _POSITION = "case_id || '-' || copy AS case_id", f"position + {CASES} * copy AS position"
_REPLACED = {
    "case_rows": f"{_ID}, {_POSITION}",
    "truth_rows": f"{_ID}, cluster || '-' || copy AS cluster",
    "plans": f"{_ID}, {_POSITION}",
    "results": f"{_ID}, {_POSITION}, if(run = 'first', result, NULL) AS result, NULL AS transcript",
}


def fill(store):
    generate_dataset(store, "exam", cases=CASES, seed=1)
    execute_run(store, "first", "exam", RunSpec())
    execute_run(store, "second", "exam", RunSpec(tool_budget=2))
    with store.work.write() as cursor:
        for table, replaced in _REPLACED.items():
            copies = f"{table}, range(1, {COPIES}) AS copies(copy)"
            cursor.execute(f"INSERT INTO {table} SELECT * EXCLUDE (copy) REPLACE ({replaced}) FROM {copies}")


def timed(page, control, shows):
    """Seconds from a click until the page has the text."""
    control.wait_for()
    started = time.perf_counter()
    control.dispatch_event("click")
    page.wait_for_function("text => document.body.textContent.includes(text)", arg=shows, polling=20)
    seconds = time.perf_counter() - started
    settle(page)
    return seconds


def main():
    with chromium() as browser, tab(browser) as page, tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        with serving(f"{scratch}/new", casebench_app()) as url:
            page.goto(f"{url}/queue")
            page.get_by_role("link", name="Open case").first.wait_for()
            print(f"first start to a filled queue: {time.perf_counter() - started:.1f} s", flush=True)

        fill(store := open_store(f"{scratch}/large"))
        times = {"filter the queue": [], "open a case": [], "save a decision": [], "open Compare": []}
        with serving(store.folder) as url:
            page.goto(f"{url}/queue?run=first")
            page.get_by_label("Your name").fill("Benchmark")
            page.keyboard.press("Enter")
            settle(page)
            for entry in range(1, REPEATS + 1):
                times["filter the queue"].append(timed(page, page.get_by_text("Auto-confirmed ·"), "were confirmed"))
                opener = page.get_by_role("link", name="Open case").first
                times["open a case"].append(timed(page, opener, "Cited evidence"))
                times["save a decision"].append(
                    timed(page, page.get_by_role("button", name="Approve"), f"as entry {entry}:")
                )
                if entry <= 3:
                    times["open Compare"].append(timed(page, page.get_by_role("link", name="Compare"), "Accuracy"))
                page.goto(f"{url}/queue?run=first")
                settle(page)
    for action, seconds in times.items():
        print(f"{action}: median {np.median(seconds):.2f} s, slowest of {len(seconds)} {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
