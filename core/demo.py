"""The demo: synthetic cases and offline runs, made on a first start."""

from casebench.core.datasets import generate_dataset
from casebench.core.progress import Progress, silent
from casebench.core.runs.runner import execute_run
from casebench.core.runs.spec import RunSpec
from casebench.core.store.datasets import list_datasets
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store

DEMO = "demo"
DEMO_SEED = 2026
DEMO_CASES = 600
_FIRST_RUNS = {
    "demo-tool-using": RunSpec(architecture="tool-using"),
    "demo-single-shot": RunSpec(architecture="single-shot"),
}
_LATER_RUNS = {
    "demo-two-calls": RunSpec(tool_budget=2),
    "demo-faults": RunSpec(faults=0.2),
}
"""These give Compare a real difference. The queue does not need them, so they are made once the workbench is open."""
DEMO_RUNS = _FIRST_RUNS | _LATER_RUNS


def needs_demo(store: Store) -> bool:
    """True for an empty workspace, and for one whose demo was interrupted."""
    datasets = [(dataset.name, dataset.details.get("seed")) for dataset in list_datasets(store)]
    if datasets != [(DEMO, DEMO_SEED)]:
        return not datasets
    runs = list_runs(store)
    finished = {run.name for run in runs if run.finished}
    return all(run.name in DEMO_RUNS for run in runs) and not finished >= _FIRST_RUNS.keys()


def build_demo(store: Store, cases: int = DEMO_CASES, progress: Progress = silent) -> None:
    """Make whatever is missing of the part that the workbench needs to open."""
    progress("Generating cases and investigating them", 0, cases)
    with store.exclusive("demo"):
        if DEMO not in (dataset.name for dataset in list_datasets(store)):
            generate_dataset(store, DEMO, cases=cases, seed=DEMO_SEED, progress=progress)
        for name, spec in _FIRST_RUNS.items():
            execute_run(store, name, DEMO, spec, "update", progress=progress)


def missing_demo_runs(store: Store) -> list[str]:
    """The later runs that the demo of a first start still lacks. A user's own run of such a name is left alone."""
    datasets = [(dataset.name, dataset.details.get("seed"), dataset.cases) for dataset in list_datasets(store)]
    runs = {run.name: run for run in list_runs(store)}
    if (DEMO, DEMO_SEED, DEMO_CASES) not in datasets or not runs.keys() >= _FIRST_RUNS.keys():
        return []
    return [
        name
        for name, spec in _LATER_RUNS.items()
        if (run := runs.get(name)) is None or (not run.finished and (run.dataset, run.spec) == (DEMO, spec))
    ]


def finish_demo(store: Store, progress: Progress = silent) -> None:
    with store.exclusive("demo"):
        for name in missing_demo_runs(store):
            execute_run(store, name, DEMO, _LATER_RUNS[name], "update", progress=progress)
