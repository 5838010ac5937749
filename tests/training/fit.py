"""Fit the offline analyst's model: python tests/training/fit.py FOLDER (with nab/, aiops/ and services/ in it)"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

from casebench.core.agents.offline import model
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.features import FEATURES, features
from casebench.evidence.build import build_evidence
from casebench.evidence.items import render
from training.corpora import REAL, exam_examples, real_examples, simulated_examples

CREDIT = (
    "Fitted on generated series and on data that others collected and labelled, all under the MIT licence: the Numenta "
    "Anomaly Benchmark (Ahmad, Lavin, Purdy and Agha, 2017), the 2018 AIOps challenge (NetManAIOps) and JumpStarter's "
    "datasets 2 and 3 (Ma et al., 2021)."
)
SHARES = {
    ("nab", "alerts"): 1.5,
    ("nab", "detected"): 0.2,
    ("nab", "coarser"): 0.2,
    ("aiops", "alerts"): 1.5,
    ("aiops", "detected"): 0.25,
    ("aiops", "coarser"): 0.35,
    ("services", "alerts"): 0.8,
    ("simulated", "alerts"): 2.2,
    ("exam", "alerts"): 1.8,
}
"""What each part weighs, whatever its number of cases."""
FALSE_PER_REAL = {"nab": 6.3, "aiops": 1.3, "services": 3.0, "simulated": 4.0, "exam": 0.55}
"""The odds that the model assumes of an alert."""
SIMULATED_SERIES, EXAM_CASES, EXAM_SEED = 2200, 4200, 90_001


def gather(folder):
    """One row for each example, with its evidence and features. The few that have too short a history have none."""
    with ProcessPoolExecutor(2) as pool:
        parts = ("aiops", "simulated", "exam", *(corpus for corpus in REAL if corpus != "aiops"))
        return pd.concat(pool.map(_rows, parts, [folder] * len(parts)), ignore_index=True)


def _rows(part, folder):
    if part in REAL:
        examples = real_examples(folder, part)
    else:
        examples = (
            exam_examples(EXAM_CASES, EXAM_SEED) if part == "exam" else simulated_examples(range(SIMULATED_SERIES))
        )
    rows = []
    for each in examples:
        evidence = build_evidence(each.world, each.case)
        facts = Facts(each.case.key, {item.kind: vars(item) for item in evidence})
        row = features(facts) if facts["unusualness"] else None
        named = {name: getattr(each, name) for name in ("corpus", "cut", "family", "case", "incident")}
        rows.append(named | {"evidence": render(evidence), "features": row})
    return pd.DataFrame(rows)


def weights(rows):
    """An incident's alerts share one weight, and a series with many alerts counts for less than their number."""
    real = rows.incident.notna()
    weight = 1 / rows.groupby("incident").corpus.transform("size").fillna(1)
    weight /= np.sqrt(weight.groupby([rows.corpus, rows.cut, rows.family, real]).transform("sum"))
    weight /= weight.groupby([rows.corpus, rows.cut, real]).transform("sum")
    odds = rows.corpus.map(FALSE_PER_REAL)
    weight *= [SHARES[part] for part in zip(rows.corpus, rows.cut, strict=True)] * np.where(real, 1, odds) / (1 + odds)
    return weight / weight.mean()


def fit(rows):
    """The text of a model file."""
    rows = rows[rows.features.notna()]
    table = np.array(rows.features.tolist(), dtype=float)
    learner = LGBMClassifier(
        n_estimators=1000,
        learning_rate=0.025,
        max_depth=5,
        num_leaves=32,
        min_child_samples=60,
        colsample_bytree=0.15,
        extra_trees=True,
        max_bin=63,
        monotone_constraints=list(FEATURES.values()),
        monotone_constraints_method="advanced",
        random_state=0,
        deterministic=True,
        force_col_wise=True,
        n_jobs=1,
        verbose=-1,
    ).fit(table, rows.incident.notna(), sample_weight=weights(rows))
    trees = (_nested(tree["tree_structure"]) for tree in learner.booster_.dump_model()["tree_info"])
    lines = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in trees)
    text = f'{{"credit": {json.dumps(CREDIT)},\n"features": {json.dumps(list(FEATURES))},\n"trees": [\n{lines}\n]}}\n'
    ours, sample = model.Trees(text), table[::20]
    np.testing.assert_allclose([ours.probability(row) for row in sample], learner.booster_.predict(sample), atol=0.005)
    return text


def _nested(node):
    if "leaf_value" in node:
        return round(node["leaf_value"], 4)
    threshold = float(f"{node['threshold']:.9g}")
    return [node["split_feature"], threshold, _nested(node["left_child"]), _nested(node["right_child"])]


if __name__ == "__main__":
    Path(model.__file__).with_name(model.MODEL_FILE).write_text(fit(gather(Path(sys.argv[1]))), encoding="utf-8")
