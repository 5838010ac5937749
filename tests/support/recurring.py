"""A daily series on which the same alert keeps coming back."""

import numpy as np
import pandas as pd

from support.workspaces import day

DAYS = (100, 131, 167, 196, 232, 261)


def recurring(sizes, days=DAYS, model="fraud"):
    """The options of a triage. Each size is a one-day spike, in standard deviations, and has an alert."""
    days = days[: len(sizes)]
    values = np.random.default_rng(0).normal(50, 1, 300)[: days[-1] + 5]
    values[list(days)] = 50 + np.array(sizes)
    metrics = pd.DataFrame({"timestamp": map(day, range(len(values))), "model": model, "metric": "latency"})
    return metrics.assign(value=values), pd.DataFrame({"timestamp": map(day, days), "model": model})


def triage(workspace, sizes, **options):
    """The findings, oldest first."""
    metrics, alerts = recurring(sizes)
    workspace.triage(metrics, alerts=alerts, **options)
    return workspace.findings("triage")


def rule(workspace, places, real, note="The nightly backup.", run="triage", **more):
    for case_id in workspace.findings(run).case_id[list(places)]:
        workspace.decide(run, case_id, "revise", reviewer="Risk", note=note, verdict=real, **more)
