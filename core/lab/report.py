"""The report on some runs, as plain data and as one HTML file. It holds no clock time, so it can be reproduced."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import OFFLINE
from casebench.core.evaluation.reports import score_report
from casebench.core.evaluation.standings import drills_down
from casebench.core.lab.contrast import contrast
from casebench.core.lab.counterfactuals import counterfactual_report
from casebench.core.lab.tasks import tasks_of
from casebench.core.scoring.figures import Report
from casebench.core.store.datasets import get_dataset
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.core.support.progress import Progress, silent
from casebench.data.errors import InputError
from casebench.data.terms import action

COUNTERFACTUAL_CASES = 200
"""Enough for an interval of about ±7 points, in a few seconds."""
SIDE_BY_SIDE = 3
"""Runs whose figures fit beside each other on paper. With more, the page details the baseline, and the JSON all."""


def build_report(store: Store, names: Sequence[str], *, progress: Progress = silent) -> Report:
    """Each dataset is reported apart, with the first of its runs as the baseline."""
    if not names:
        raise InputError(f"A report needs at least one run. List them with {action('runs')}.")
    by_dataset: dict[str, list[Run]] = {}
    for name in dict.fromkeys(names):
        run = get_run(store, name)
        by_dataset.setdefault(run.dataset, []).append(run)
    return {"datasets": [_part(store, runs, progress) for runs in by_dataset.values()]}


def _part(store: Store, runs: list[Run], progress: Progress) -> Report:
    dataset, labels = get_dataset(store, runs[0].dataset), _labels(runs)
    described = []
    for done, run in enumerate(runs, 1):
        described.append(_describe(store, run, labels[run.name]))
        progress("Scoring runs", done, len(runs))
    kind = "challenge" if dataset.details.get("challenge") else "representative"
    probed = [run for run in (runs if len(runs) <= SIDE_BY_SIDE else runs[:1]) if _can_be_probed(run, dataset)]
    return {
        "dataset": dataset.name,
        "kind": "imported" if dataset.source == "imported" else kind,
        "details": dataset.details,
        "comparison": contrast(store, labels),
        "runs": described,
        "counterfactuals": [
            {"name": labels[run.name]}
            | counterfactual_report(store, run.name, limit=COUNTERFACTUAL_CASES, progress=progress)
            for run in probed
        ],
        "tasks": [asdict(task) for task in tasks_of(store, runs)],
    }


def _can_be_probed(run: Run, dataset: Dataset) -> bool:
    """The answer to a question cannot be taken out of the data."""
    return run.spec.provider == OFFLINE and not drills_down(run, dataset)


def _describe(store: Store, run: Run, label: str) -> Report:
    score = score_report(store, run.name)
    if run.spec.provider == OFFLINE:
        # It measures how busy the machine was, and would make equal runs give different reports.
        del score["usage"]["latency"]
    return {
        "name": label,
        "run": run.name,
        "producer": run.producer,
        "offline": run.spec.by_offline_analyst,
        "spec": run.spec.model_dump(mode="json"),
        "manifest": json.loads(json.dumps(asdict(run.manifest))),
        "score": score,
    }


def _labels(runs: list[Run]) -> dict[str, str]:
    """The runs of one study go by their conditions' names."""
    split = [run.name.partition(": ") for run in runs]
    one_study = len({study for study, _, _ in split}) == 1 and all(condition for _, _, condition in split)
    return {run.name: parts[2] if one_study else run.name for run, parts in zip(runs, split, strict=True)}
