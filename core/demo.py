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
DEMO_RUNS = {
    "demo-tool-using": RunSpec(architecture="tool-using"),
    "demo-single-shot": RunSpec(architecture="single-shot"),
}


def needs_demo(store: Store) -> bool:
    """True for an empty workspace, and for one whose demo was interrupted."""
    datasets = [(dataset.name, dataset.details.get("seed")) for dataset in list_datasets(store)]
    if datasets != [(DEMO, DEMO_SEED)]:
        return not datasets
    runs = list_runs(store)
    return all(run.name in DEMO_RUNS for run in runs) and sum(run.finished for run in runs) < len(DEMO_RUNS)


def build_demo(store: Store, cases: int = 600, progress: Progress = silent) -> None:
    """Make whatever part of the demo is missing."""
    with store.exclusive("demo"):
        if DEMO not in (dataset.name for dataset in list_datasets(store)):
            generate_dataset(store, DEMO, cases=cases, seed=DEMO_SEED, progress=progress)
        for name, spec in DEMO_RUNS.items():
            execute_run(store, name, DEMO, spec, "update", progress=progress)
