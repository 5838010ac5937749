"""Every run on one dataset: how accurate each is, and what it uses."""

from dataclasses import asdict

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import drills
from casebench.core.evaluation.labels import Labels, labelled
from casebench.core.scoring.figures import Report
from casebench.core.scoring.intervals import rate_among
from casebench.core.scoring.locations import location_figures
from casebench.core.store.datasets import get_dataset
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store


def standings_report(store: Store, dataset: str, labels: Labels = "auto") -> Report:
    """The most accurate run first. Each is scored on its own cases; `tokens` and `cost` are means over its results."""
    runs = [run for run in list_runs(store) if run.dataset == dataset and run.done]
    held = get_dataset(store, dataset)
    rows = [_standing(store, held, run, labels) for run in runs]
    rows.sort(key=lambda row: (-(row["accuracy"]["value"] or 0), row["tokens"] or 0))
    costs = [row["cost"] for row in rows]
    warnings = [warning for row in rows for warning in row.pop("warnings")]
    if len({run.cases for run in runs}) > 1:
        warnings.insert(0, "The runs have different numbers of cases, and each is scored on its own.")
    return {
        "dataset": dataset,
        "runs": rows,
        "by_cost": None not in costs and any(costs),
        "warnings": list(dict.fromkeys(warnings)),
    }


def drills_down(run: Run, dataset: Dataset) -> bool:
    """Whether it could ask questions or, without tools, got their digest. A recorded dataset answers no new ones."""
    asks = drills(run.spec.tools, dataset.dimensions)
    return asks and (run.spec.recorded or not dataset.recorded)


def _standing(store: Store, dataset: Dataset, run: Run, labels: Labels) -> Report:
    found, spec = labelled(store, run, labels, brief=True), run.spec
    rows = found.rows
    stored = rows[rows["disposition"].notna()]
    priced = len(stored) and not stored["cost"].hasnans
    return {
        "run": run.name,
        "architecture": spec.architecture,
        "producer": run.producer,
        "offline": spec.by_offline_analyst,
        "model": spec.model or spec.provider,
        "prompt": spec.prompt,
        "drills": drills_down(run, dataset),
        "faults": spec.faults,
        "accuracy": asdict(rate_among(rows, rows["right"], rows["decidable"])),
        "location": location_figures(rows),
        "tokens": float((stored["input_tokens"] + stored["output_tokens"]).mean()) if len(stored) else None,
        "estimated": bool(stored["estimated"].astype("boolean").any()),
        "cost": float(stored["cost"].mean()) if priced else None,
        "warnings": found.warnings,
    }
