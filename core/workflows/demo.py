"""The demo of a first start: synthetic cases with offline runs, a fictional lender's incidents, and the recording."""

import json
import sys
from contextlib import suppress

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import list_datasets
from casebench.core.store.runs import find_run, list_runs
from casebench.core.store.workspace import Store, open_store
from casebench.core.support.processes import spawn
from casebench.core.support.progress import Progress, silent
from casebench.core.workflows.bundled import FILE
from casebench.core.workflows.datasets import generate_dataset
from casebench.core.workflows.recordings import NameTaken, open_runs
from casebench.core.workflows.triage import read_lender, triage

DEMO = "demo"
LENDER = "demo-lender"
DEMO_SEED = 2026
DEMO_CASES = 600
_FIRST_RUN = "demo-tool-using"
_LATER_RUNS = {
    "demo-single-shot": RunSpec(architecture="single-shot"),
    "demo-two-calls": RunSpec(tool_budget=2),
    "demo-faults": RunSpec(faults=0.2),
}
"""These are there to be compared. The queue does not need them, so they are made once the workbench is open."""
DEMO_RUNS = {_FIRST_RUN: RunSpec(architecture="tool-using")} | _LATER_RUNS


def needs_demo(store: Store) -> bool:
    """True for an empty workspace, and for one whose demo was interrupted."""
    datasets = [(dataset.name, dataset.details.get("seed")) for dataset in list_datasets(store)]
    if datasets != [(DEMO, DEMO_SEED)]:
        return not datasets
    runs = list_runs(store)
    finished = {run.name for run in runs if run.finished}
    return all(run.name in DEMO_RUNS for run in runs) and _FIRST_RUN not in finished


def build_demo(store: Store, cases: int = DEMO_CASES, progress: Progress = silent) -> None:
    """Make whatever is missing of the part that the workbench needs to open."""
    progress("Generating cases and investigating them", 0, cases)
    with store.exclusive("demo"):
        if DEMO not in (dataset.name for dataset in list_datasets(store)):
            generate_dataset(store, DEMO, cases=cases, seed=DEMO_SEED, progress=progress)
        if not ((run := find_run(store, _FIRST_RUN)) and run.finished):
            execute_run(store, _FIRST_RUN, DEMO, DEMO_RUNS[_FIRST_RUN], "update", progress=progress)


def missing_demo_runs(store: Store) -> list[str]:
    """The later runs that the demo of a first start still lacks. A user's own run of such a name is left alone."""
    datasets = [(dataset.name, dataset.details.get("seed"), dataset.cases) for dataset in list_datasets(store)]
    runs = {run.name: run for run in list_runs(store)}
    if (DEMO, DEMO_SEED, DEMO_CASES) not in datasets or _FIRST_RUN not in runs:
        return []
    return [
        name
        for name, spec in _LATER_RUNS.items()
        if (run := runs.get(name)) is None or (not run.finished and (run.dataset, run.spec) == (DEMO, spec))
    ]


def finish_demo(store: Store, progress: Progress = silent) -> None:
    with store.exclusive("rest of the demo"):
        if missing := missing_demo_runs(store):
            # First, so that an interruption leaves a run missing, and this is then finished too.
            triage(store, LENDER, read_lender(), progress=progress)
            with suppress(NameTaken):
                open_runs(store, FILE)
        for name in missing:
            execute_run(store, name, DEMO, _LATER_RUNS[name], "update", progress=progress)


def start_demo(store: Store) -> None:
    """On another core, while the server and the browser start. The first page waits, and takes over if this fails."""
    spawn(__name__, str(store.folder))


if __name__ == "__main__":
    build_demo(empty := open_store(json.load(sys.stdin)))
    finish_demo(empty)
