"""Scores of stored runs, as plain data."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from casebench.core.checks.escalation import Policy
from casebench.core.evaluation.labels import Labelled, Labels, labelled
from casebench.core.evaluation.traces import read_traces
from casebench.core.scoring import scores
from casebench.core.scoring.calibration import calibration, quiet_warning
from casebench.core.scoring.intervals import numbered, rate_among
from casebench.core.scoring.investigation import investigation_of
from casebench.core.scoring.locations import location_figures
from casebench.core.scoring.thresholds import risk_coverage
from casebench.core.scoring.trials import trial_figures
from casebench.core.store.datasets import get_dataset
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store


def score_report(store: Store, name: str, labels: Labels = "auto") -> dict[str, Any]:
    """What `casebench score --json` prints."""
    run = get_run(store, name)
    source = get_dataset(store, run.dataset).source
    about = {"run": run.name, "dataset": run.dataset, "source": source, "producer": run.producer}
    found = labelled(store, run, labels)
    investigation = investigation_of(run, found.rows, read_traces(store, run))
    scored = score(found, run.spec.policy) | {"investigation": investigation}
    return {**about, "cases": run.cases, "trials": run.spec.trials, **scored}


def score(found: Labelled, policy: Policy) -> dict[str, Any]:
    """Every figure, as JSON values. `policy` is the one that the run used."""
    rows = numbered(found.rows)
    baseline, calibrated = asdict(scores.baseline_detection(rows)), calibration(rows)
    figures = {
        "labels": found.source,
        "labelled_cases": int(rows["case_id"][rows["labelled"]].nunique()),
        **asdict(scores.agent_detection(rows)),
        **asdict(scores.outcome(rows)),
        **asdict(scores.workload(rows)),
        "location": location_figures(found.rows),
        "rule_baseline": baseline,
        "severity_confusion": scores.severity_confusion(rows),
        "usage": asdict(scores.usage(rows)),
        "brier": asdict(calibrated.brier),
        "calibration": asdict(calibrated),
        "risk_coverage": [asdict(point) for point in risk_coverage(rows, policy)],
        "repeated_trials": asdict(trial_figures(rows)),
        "by_scenario": _by(rows, "scenario"),
        "by_difficulty": _by(rows, "difficulty"),
        "warnings": [*found.warnings, *filter(None, [quiet_warning(calibrated)])],
    }
    # Lists in place of tuples, so that the API's dict equals the command's.
    return dict(json.loads(json.dumps(figures, allow_nan=False)))


def _by(rows: pd.DataFrame, column: str) -> list[dict[str, Any]]:
    return [{"name": str(name), **_group(group)} for name, group in rows.groupby(column)]


def _group(rows: pd.DataFrame) -> dict[str, Any]:
    calibrated, decidable = calibration(rows), rows["decidable"]
    baseline_right = scores.is_true(rows["baseline"].astype("boolean") == rows["anomaly"])
    figures = {
        "accuracy": rate_among(rows, rows["right"], decidable),
        "silent_miss": rate_among(rows, rows["dismissed"], scores.is_true(rows["anomaly"])),
        "escalation_rate": rate_among(rows, rows["escalated"]),
        "brier": calibrated.brier,
        "calibration_error": calibrated.calibration_error,
    }
    return {
        **{name: asdict(each) for name, each in figures.items()},
        "rule_baseline": {"accuracy": asdict(rate_among(rows, baseline_right, decidable))},
        "bins": list(map(asdict, calibrated.bins)),
    }
