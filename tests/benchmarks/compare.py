"""How long a comparison takes with 100,000 findings per run: `python tests/benchmarks/compare.py`.

A hundred real cases and their results are copied under new IDs, since only the number of rows matters here.
"""

import tempfile
import time

from casebench.core.datasets import generate_dataset
from casebench.core.evaluation.comparison import compare_report
from casebench.core.runs.runner import execute_run
from casebench.core.runs.spec import RunSpec
from casebench.core.store.workspace import open_store

CASES, COPIES = 100, 1000
_ID, _POSITION = "case_id || '-' || copy AS case_id", f"position + {CASES} * copy AS position"
_REPLACED = {
    "case_rows": f"{_ID}, {_POSITION}",
    "truth_rows": f"{_ID}, cluster || '-' || copy AS cluster",
    "plans": f"{_ID}, {_POSITION}",
    "results": f"{_ID}, {_POSITION}, NULL AS result, NULL AS transcript",
}


def fill(store):
    generate_dataset(store, "exam", cases=CASES, seed=1)
    execute_run(store, "first", "exam", RunSpec())
    execute_run(store, "second", "exam", RunSpec(tool_budget=2))
    with store.work.write() as cursor:
        for table, replaced in _REPLACED.items():
            copies = f"{table}, range(1, {COPIES}) AS copies(copy)"
            cursor.execute(f"INSERT INTO {table} SELECT * EXCLUDE (copy) REPLACE ({replaced}) FROM {copies}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        fill(store := open_store(folder))
        for _ in range(3):
            start, cpu = time.perf_counter(), time.process_time()
            cases = compare_report(store, "first", "second")["cases"]
            print(f"{cases:,} cases: {time.perf_counter() - start:.2f} s, {time.process_time() - cpu:.2f} s of CPU")
