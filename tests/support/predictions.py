"""Small prediction logs, and what comes of importing them."""

import numpy as np
import pandas as pd

from casebench.core.domain.spec import RunSpec
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.runner import execute_run
from casebench.core.store.cases import list_cases
from casebench.core.workflows.datasets import import_reading
from casebench.data.sources.predictions import PredictionLog, read_predictions
from casebench.data.windows import window_number

ROWS = 400


def predictions(windows, seed=0):
    random, rows = np.random.default_rng(seed), windows * ROWS
    y = random.integers(0, 2, rows)
    score = 1 / (1 + np.exp(1 - 2 * y - random.normal(size=rows)))
    features = {"age": random.normal(40, 10, rows), "region": random.choice(["north", "south"], rows)}
    return pd.DataFrame({"id": np.arange(rows) + seed * 10**6, "score": score, "y": y, **features})


def read(folder, log, reference, **options):
    log.to_csv(folder / "log.csv", index=False)
    reference.to_parquet(folder / "reference[1].parquet", index=False)
    options = {"score": "score", "target": "y", "id": "id", "window_rows": ROWS} | options
    return read_predictions(PredictionLog(folder / "log.csv", folder / "reference[1].parquet", **options))


def shifted(folder, feature="age"):
    """In the last of eight windows, `feature` moves and the score stops predicting."""
    log, reference = (predictions(8, seed).rename(columns={"age": feature}) for seed in (0, 1))
    log.loc[7 * ROWS :, feature] += 15
    log.loc[7 * ROWS :, "y"] = log.y[:ROWS].to_numpy()
    return read(folder, log, reference)


def by_metric(reading, segment="all"):
    return {series.key.metric: series for series in reading.series if series.key.segment == segment}


def said(reading):
    return "\n".join(note.text for note in reading.notes if note.level == "warning")


def investigate(store, reading, mode="detect"):
    """Each case's dossier, by metric and window."""
    import_reading(store, "log", reading, mode)
    execute_run(store, "log", "log", RunSpec(review_agent="offline"))
    cases = [stored.case for stored in list_cases(store, "log")]
    return {(c.key.metric, window_number(c.as_of)): open_dossier(store, "log", c.case_id) for c in cases}
