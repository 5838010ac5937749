"""Daily metrics of a few models, calm but for the movements that a test asks for."""

import numpy as np
import pandas as pd

from support.workspaces import day

SERIES = [(model, metric) for model in ("fraud", "churn") for metric in ("error", "delay")]


def portfolio(days, *movements, first=0, series=SERIES, seed=0):
    """A movement is (model, metric, first day, last day or None, size in standard deviations)."""
    frames = []
    for place, (model, metric) in enumerate(series):
        values = 100 + np.random.default_rng([seed, place]).uniform(-1.7, 1.7, days)
        for *key, start, end, size in movements:
            if key == [model, metric]:
                values[start : None if end is None else end + 1] += size
        rows = {"timestamp": [*map(day, range(days))], "model": model, "metric": metric, "value": values.round(3)}
        frames.append(pd.DataFrame(rows)[first:])
    return pd.concat(frames, ignore_index=True)


def alerts(*cases):
    """Each is (model, metric, day)."""
    return pd.DataFrame(
        [(model, metric, day(n)) for model, metric, n in cases], columns=["model", "metric", "timestamp"]
    )


def the_incident(workspace, model="fraud", dataset="triage"):
    """The one incident of that model which holds a case that was not dismissed."""
    found = workspace.incidents(dataset)
    [(_, row)] = found[found.models.map(lambda models: model in models) & (found.severity != "none")].iterrows()
    return row
