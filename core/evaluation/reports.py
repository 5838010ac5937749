"""Scores of stored runs, as plain data."""

from dataclasses import asdict
from typing import Any

from casebench.core.evaluation.scoring import score
from casebench.core.store.datasets import get_dataset
from casebench.core.store.results import outcomes
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store


def score_report(store: Store, name: str) -> dict[str, Any]:
    """What `casebench score --json` prints."""
    run = get_run(store, name)
    source = get_dataset(store, run.dataset).source
    about = {"run": run.name, "dataset": run.dataset, "source": source, "producer": run.spec.producer}
    scored = score(outcomes(store, run), imported=source == "imported")
    return {**about, "cases": run.cases, "trials": run.spec.trials, **asdict(scored)}
