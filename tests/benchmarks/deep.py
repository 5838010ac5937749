"""What drilling down is worth to the offline analyst, on a fresh deep set.

python tests/benchmarks/deep.py [--cases 270]
"""

import argparse
import secrets
import tempfile

import pandas as pd

from casebench import Workspace
from casebench.core.evaluation.labels import labelled
from casebench.core.scoring.locations import location
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import open_store

RUNS = {"fixed": {"tools": "fixed"}, "digest": {"architecture": "single-shot"}, "tools": {}}


def main(cases, folder):
    workspace, store, figures = Workspace(folder), open_store(folder), {}
    workspace.generate("deep", cases=cases, seed=secrets.randbits(31), deep=True)
    for name, options in RUNS.items():
        workspace.run("deep", name, **options)
        rows = labelled(store, get_run(store, name), "auto").rows
        figures[name] = {
            "accuracy": rows.right.mean(),
            "location F1": location(rows).f1.value,
            "estimated tokens": (rows.input_tokens + rows.output_tokens).mean(),
            **rows.groupby("scenario").right.mean(),
        }
    print(pd.DataFrame(figures).round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--cases", type=int, default=270)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().cases, scratch)
