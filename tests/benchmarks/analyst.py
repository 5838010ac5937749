"""How good the offline analyst is: on a fresh exam, and on an independent exam that is imported.

python tests/benchmarks/analyst.py [--cases 3000]
"""

import argparse
import secrets
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from planted import write_planted

from casebench import Workspace
from casebench.core.store.results import outcomes
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import open_store


def investigate(folder, dataset):
    Workspace(folder).run(dataset, dataset)
    store = open_store(folder)
    return outcomes(store, get_run(store, dataset))


def report(title, rows):
    decidable = rows[rows.anomaly.notna()].assign(right=lambda r: (r.verdict == r.anomaly).fillna(False).astype(float))
    answered = decidable[decidable.verdict.notna()]
    bins = answered.groupby((answered.confidence * 10).astype(int).clip(upper=9))
    anomalies, undecidable = decidable[decidable.anomaly.astype(bool)], rows[rows.anomaly.isna()]
    figures = {
        "accuracy": decidable.right.mean(),
        "rule baseline": (decidable.baseline == decidable.anomaly).mean(),
        "Brier": ((answered.confidence - answered.right) ** 2).mean(),
        "calibration error": (bins.confidence.sum() - bins.right.sum()).abs().sum() / len(answered),
        "silent misses": (anomalies.disposition == "auto_dismissed").mean(),
        "escalated": (rows.disposition == "escalated").mean(),
        "undecidable escalated": (undecidable.disposition == "escalated").mean(),
        **decidable.groupby("difficulty").right.mean().add_prefix("accuracy, "),
    }
    print(f"\n{title}: {len(rows):,} cases")
    print(pd.Series(figures).dropna().round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=3000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "workspace"
        workspace = Workspace(folder)
        workspace.generate("exam", cases=arguments.cases, seed=secrets.randbits(60))
        report("Exam, random seed", investigate(folder, "exam"))
        workspace.generate("fresh", cases=arguments.cases, fresh=True)
        report("Exam, --fresh", investigate(folder, "fresh"))
        workspace.generate("challenge", cases=arguments.cases // 5, seed=secrets.randbits(60), challenge=True)
        report("Challenge set", investigate(folder, "challenge"))

        parts = []
        for part in write_planted(Path(scratch) / "planted", arguments.cases // 3, secrets.randbits(32)):
            extras = {name: part / f"{name}.csv" for name in ("events", "alerts", "labels", "rules")}
            given = {name: path for name, path in extras.items() if path.exists()}
            workspace.import_files(part / "metrics.csv", dataset=part.name, **given)
            parts.append(investigate(folder, part.name))
        report("Independent exam, imported", pd.concat(parts, ignore_index=True))


if __name__ == "__main__":
    main()
