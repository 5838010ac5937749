"""How far the AUC that is estimated without targets lies from the realised one, on a real log.

python tests/benchmarks/estimated_auc.py FOLDER     with reference, analysis and analysis_targets.parquet
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from casebench.data.sources.predictions import PredictionLog, read_predictions
from casebench.data.windows import window_number

SCORE, TARGET, ROWS = "predicted_probability", "employed", 5000


def estimated(folder):
    """By window of the log. The file of its targets is not read."""
    files = folder / "analysis.parquet", folder / "reference.parquet"
    reading = read_predictions(PredictionLog(*files, SCORE, TARGET, id="id", window_rows=ROWS))
    [series] = [each.observed() for each in reading.series if each.key.metric == "estimated_auc"]
    return pd.Series(series.values, [window_number(time) for time in series.times]).loc[0:]


def realised(folder):
    targets = pd.read_parquet(folder / "analysis_targets.parquet")
    log = pd.read_parquet(folder / "analysis.parquet", columns=["id", SCORE]).merge(targets, "left", "id")
    return pd.Series({k: roc_auc_score(rows[TARGET], rows[SCORE]) for k, rows in log.groupby(log.index // ROWS)})


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    reference = pd.read_parquet(folder / "reference.parquet")
    aucs = pd.DataFrame({"estimated": estimated(folder), "realised": realised(folder)}).dropna()
    aucs["reference"] = roc_auc_score(reference[TARGET], reference[SCORE])
    for guess in ("estimated", "reference"):
        errors = (aucs[guess] - aucs.realised).abs()
        worst = f"largest {errors.max():.4f}, in window {errors.idxmax()}"
        print(f"The {guess} AUC: mean absolute error {errors.mean():.4f} over {len(errors)} windows; {worst}")
    print(aucs.nsmallest(3, "realised").round(3))
