"""What a front end may ask of a workspace as a whole. It passes the `Store` on, and never opens it."""

from pathlib import Path

from casebench.core.domain.datasets import Dataset
from casebench.core.store.backup import Contents, back_up, restore
from casebench.core.store.datasets import find_dataset, get_dataset, list_datasets
from casebench.core.store.deleting import delete_dataset, delete_run
from casebench.core.store.results import runs_with_case
from casebench.core.store.run_totals import last_cap, run_totals, spent
from casebench.core.store.runs import get_run, list_runs
from casebench.core.store.workspace import WORKSPACE_VARIABLE, Store, open_store, unopened_store, workspace_folder
from casebench.data.errors import InputError
from casebench.data.terms import option

__all__ = [
    "WORKSPACE_VARIABLE",
    "Contents",
    "Store",
    "back_up",
    "dataset_if_any",
    "delete_dataset",
    "delete_run",
    "existing_store",
    "find_dataset",
    "get_dataset",
    "get_run",
    "last_cap",
    "list_datasets",
    "list_runs",
    "open_store",
    "refuse_database",
    "restore",
    "run_totals",
    "runs_with_case",
    "spent",
    "workspace_folder",
]


def existing_store(workspace: Path | None) -> Store:
    """For a check or a copy: a mistyped folder must not give a nightly job a sound result on nothing."""
    store = unopened_store(workspace)
    if not (store.work.path.exists() or store.record.path.exists()):
        raise InputError(f"There is no workspace in {store.folder}. Name its folder with {option('folder')}.")
    return open_store(workspace)


def refuse_database(store: Store, output: Path, named: str = "output") -> None:
    if output.resolve() in (store.work.path, store.record.path):
        raise InputError(f"{output} is one of the workspace's databases. Choose another {option(named)}.")


def dataset_if_any(folder: Path | None, name: str) -> Dataset | None:
    """It makes no workspace where there is none."""
    return find_dataset(open_store(folder), name) if unopened_store(folder).work.path.exists() else None
