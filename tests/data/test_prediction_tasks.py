"""Each kind of model: its figures, their sampling errors, late targets, and what is said of a fault."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from casebench.core.portfolio.health import needs_labels
from casebench.data.errors import InputError
from support.predictions import ROWS, by_metric, investigate, read, said

CLASSES = ["billing", "cards", "fraud"]


def model_log(task, windows, seed=0, rows=ROWS):
    """`score` is the prediction. A binary model's is the true chance."""
    random, size = np.random.default_rng(seed), windows * rows
    if task == "binary":
        score = random.beta(2, 3, size)
        y = (random.random(size) < score).astype(int)
    elif task == "regression":
        y = random.normal(100, 20, size)
        score = y + random.gamma(4, 2, size) - 7
    else:
        y = random.choice(CLASSES, size, p=[0.5, 0.3, 0.2])
        score = np.where(random.random(size) < 0.75, y, random.choice(CLASSES, size))
    features = {"area": random.normal(80, 10, size), "region": random.choice(["north", "south"], size)}
    return pd.DataFrame({"id": np.arange(size) + seed * 10**6, "score": score, "y": y, **features})


def by_scikit_learn(task, log):
    y, score = log.y, log.score
    if task == "binary":
        return {"brier": metrics.brier_score_loss(y, score), "calibration_gap": score.mean() - y.mean()}
    if task == "regression":
        return {
            "mae": metrics.mean_absolute_error(y, score),
            "rmse": metrics.root_mean_squared_error(y, score),
            "bias": score.mean() - y.mean(),
            "mean_target": y.mean(),
        }
    recalls = metrics.recall_score(y, score, labels=CLASSES, average=None)
    return {
        "accuracy": metrics.accuracy_score(y, score),
        "macro_f1": metrics.f1_score(y, score, average="macro"),
        **{f"recall:{name}": recall for name, recall in zip(CLASSES, recalls, strict=True)},
    }


every_task = pytest.mark.parametrize("task", ["binary", "regression", "multiclass"])


@every_task
def test_figures_match_scikit_learn_in_a_segment_and_wait_for_late_targets(tmp_path, task):
    log = model_log(task, 3)
    log[: 2 * ROWS + 50][["id", "y"]][::-1].to_csv(tmp_path / "late.csv", index=False)
    options = {"task": task, "segment": "region", "targets": tmp_path / "late.csv"}
    series = by_metric(read(tmp_path, log.drop(columns="y"), model_log(task, 1, seed=1), **options), "north")
    expected = by_scikit_learn(task, log[ROWS : 2 * ROWS].query("region == 'north'"))
    assert {name: series[name].values[-1] for name in expected} == pytest.approx(expected)
    assert {len(series[name]) for name in expected} == {3}
    assert len(series["psi"]) == 4
    # The Models page dates a model's labels by the metrics that it takes to need them.
    assert {len(one) for name, one in series.items() if needs_labels(name)} == {3}


@every_task
def test_sampling_errors_are_close_to_the_scatter_of_windows_from_one_population(tmp_path, task):
    log, reference = (model_log(task, n, seed, rows=200)[["id", "score", "y"]] for n, seed in ((200, 0), (10, 1)))
    series = by_metric(read(tmp_path, log, reference, task=task, window_rows=200))
    names = [*by_scikit_learn(task, reference), *(["estimated_auc"] if task == "binary" else [])]
    errors = {name: series[name].sampling_errors.mean() for name in names}
    assert errors == pytest.approx({name: series[name].values.std() for name in names}, rel=0.15)
    assert (series["psi"].values > series["psi"].sampling_errors).mean() < 0.01


def test_macro_f1_counts_a_class_that_is_only_predicted_and_a_new_class_is_named(tmp_path):
    log = model_log("multiclass", 1)
    log.loc[:9, "score"] = "missing"
    reading = read(tmp_path, log, model_log("multiclass", 1, seed=1), task="multiclass")
    series = by_metric(reading)
    assert series["macro_f1"].values[-1] == pytest.approx(metrics.f1_score(log.y, log.score, average="macro"))
    assert "recall:missing" not in series
    assert 'Classes that the reference does not have: "missing"' in said(reading)


@pytest.mark.parametrize(("task", "metric"), [("regression", "mae"), ("multiclass", "accuracy")])
def test_a_dimension_keeps_the_metric_for_each_cell(tmp_path, task, metric):
    log = model_log(task, 1)
    reading = read(tmp_path, log, model_log(task, 1, seed=1), task=task, dimensions=["region"])
    [cube] = [cube for cube in reading.cubes if cube.key.metric == metric]
    expected = [by_scikit_learn(task, cell)[metric] for _, cell in log.groupby("region")]
    assert cube.values[-2:] == pytest.approx(expected)


def test_the_estimated_auc_follows_who_is_scored_and_cannot_see_how_they_behave(tmp_path):
    log = model_log("binary", 3, rows=4000)
    middling = model_log("binary", 3, seed=2, rows=4000).query("0.3 < score < 0.5")[:4000]
    log.loc[4000:7999, ["score", "y"]] = middling[["score", "y"]].to_numpy()
    log.loc[8000:, "y"] = log.y[:4000].to_numpy()
    realised = [metrics.roc_auc_score(window.y, window.score) for _, window in log.groupby(log.index // 4000)]
    reading = read(tmp_path, log.drop(columns="y"), model_log("binary", 3, seed=1, rows=4000), window_rows=4000)
    usual, narrowed, changed = by_metric(reading)["estimated_auc"].values[-3:]
    assert [usual, narrowed] == pytest.approx(realised[:2], abs=0.02)
    assert narrowed < usual - 0.1
    assert realised[2] < 0.53 < usual == pytest.approx(changed, abs=0.02)
    assert any("not a measurement. It assumes" in note.text for note in reading.notes)


def narrow_the_scores(last):
    return last.assign(score=0.3 + last.score / 5, y=None)


def lose_a_feed(last):
    broken = last.region == "south"
    return last.assign(area=last.area.mask(broken), score=last.score - 40 * broken)


def lose_a_whole_feed(last):
    return last.assign(area=None)


def miss_a_class(last):
    return last.assign(score=last.score.replace("fraud", "billing"))


@pytest.mark.parametrize(
    ("task", "fault", "expected"),
    [
        ("binary", narrow_the_scores, {"estimated_auc": "an estimate from the scores alone, not a measurement"}),
        ("regression", lose_a_feed, dict.fromkeys(["rmse", "missing:area"], "Check the feed for area.")),
        ("regression", lose_a_whole_feed, {"missing:area": "The feature area is empty in 100% of rows"}),
        ("multiclass", miss_a_class, {"macro_f1": "misses more often: fraud.", "recall:fraud": "class fraud"}),
    ],
)
def test_a_finding_names_the_fault_and_passes_the_checks(tmp_path, store, task, fault, expected):
    log = model_log(task, 4)
    log = pd.concat([log[:-ROWS], fault(log[-ROWS:])])
    cases = investigate(store, read(tmp_path, log, model_log(task, 12, seed=1), task=task))
    assert {window for _, window in cases} == {3}
    for metric, words in expected.items():
        assert cases[metric, 3].result.finding.verdict is True
        assert words in cases[metric, 3].result.finding.summary
    assert [check for case in cases.values() for check in case.result.checks if not check.passed] == []


@pytest.mark.parametrize(
    ("task", "change", "options", "message"),
    [
        ("regression", {}, {"task": None}, "is not a binary target.*--task regression"),
        ("regression", {}, {"task": "multiclass"}, '"score" are no classes.*--task regression'),
        ("regression", {}, {"task": "ranking"}, "is no task. Choose from: binary, regression, multiclass"),
        ("regression", {}, {"target": "Score"}, "both the prediction and the target"),
        ("regression", {}, {"score_direction": "lower"}, "is for the scores of a binary model"),
        ("regression", {}, {"task": None, "target": None, "score": None, "prediction": "score"}, "no probabilities"),
        ("multiclass", {}, {"task": "regression"}, "record 1.*is not a number.*--task multiclass"),
        ("multiclass", {"y": 1}, {}, "have no class in common"),
    ],
)
def test_a_log_that_does_not_fit_its_task_is_refused_with_the_remedy(tmp_path, task, change, options, message):
    log = model_log(task, 1).assign(**change)
    with pytest.raises(InputError, match=message):
        read(tmp_path, log, log, **{"task": task} | options)
