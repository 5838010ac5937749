"""One configuration across its runs, with regressions marked."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from casebench.core.domain.runs import Run
from casebench.core.domain.spec import EXTENT
from casebench.core.evaluation.comparison import changes, check_margin
from casebench.core.evaluation.labels import Labels, labelled
from casebench.core.scoring.figures import Report
from casebench.core.scoring.intervals import rate_among
from casebench.core.scoring.paired import DEFAULT_MARGIN, holm, paired, verdict
from casebench.core.scoring.pairing import accuracy_difference, common_rows, pair_cases
from casebench.core.store.runs import get_run, list_runs
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.terms import option

_SAMPLING = EXTENT | {"fault_seed"}
"""Runs that differ only in these measure the same configuration."""


def same_configuration(store: Store, run: Run) -> list[Run]:
    """Oldest first. Unfinished runs are left out, since their missing results would read as a regression."""
    return [each for each in list_runs(store) if each.finished and each.spec.differences(run.spec).keys() <= _SAMPLING]


def history_report(store: Store, name: str, labels: Labels = "auto", margin: float = DEFAULT_MARGIN) -> dict[str, Any]:
    """What `casebench history --json` prints. Each run is paired with the one before it on the same dataset."""
    check_margin(margin)
    run = get_run(store, name)
    latest: dict[str, tuple[Run, pd.DataFrame]] = {}
    warnings: list[str] = []
    entries, steps = [], []
    for each in same_configuration(store, run):
        scored = labelled(store, each, labels, brief=True)
        known = scored.rows[scored.rows["decidable"]]
        step, against, changed = paired([], []), None, []
        if each.dataset in latest:
            before, rows = latest[each.dataset]
            cases = pair_cases(*common_rows(rows, scored.rows))
            step = accuracy_difference(cases, one_trial=before.spec.trials == each.spec.trials == 1)
            against, changed = before.name, changes(before, each, same_evidence=not cases["evidence_differs"].any())
        latest[each.dataset] = each, scored.rows
        steps.append(step)
        warnings += scored.warnings
        entries.append(
            {
                "run": each.name,
                "dataset": each.dataset,
                "created_at": clock.to_iso(each.created_at),
                "labels": scored.source,
                "accuracy": asdict(rate_among(known, known["right"])),
                "against": against,
                "changed": [change["what"] for change in changed if change["what"] != "scorer"],
                "difference": asdict(step.difference),
                "p_value": step.p_value,
            }
        )
    for entry, step, p_value in zip(entries, steps, holm([step.p_value for step in steps]), strict=True):
        outcome = verdict(step.difference, p_value, margin)
        entry.update(holm_p=p_value, verdict=outcome, regression=outcome == "worse")
    report = {"run": run.name, "producer": run.producer, "runs": entries}
    return {"answer": history_answer(report), **report, "warnings": list(dict.fromkeys(warnings))}


def history_answer(report: Report) -> str:
    runs = report["runs"]
    others = [run["run"] for run in runs if run["run"] != report["run"]]
    if not others:
        return f'No other finished run has the settings of "{report["run"]}". Run them again to start a history.'
    if len(runs) == 1:
        remedy = f"Use {option('resume', True)}."
        return f'"{report["run"]}" is not finished, so it cannot be held against "{others[0]}". {remedy}'
    tested = sum(run["verdict"] is not None for run in runs)
    if not tested:
        return f"{len(runs)} runs have these settings, but no two share a labelled case, so none can be tested."
    regressed = ", ".join(f'"{run["run"]}"' for run in runs if run["regression"])
    found = f"Accuracy regressed in {regressed}" if regressed else "None shows a regression"
    return f"{len(runs)} runs have these settings. {found}."
