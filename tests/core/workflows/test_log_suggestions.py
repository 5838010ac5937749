import numpy as np
import pandas as pd
import pytest

from casebench.core.domain.datasets import Remembered, RememberedLog
from casebench.core.workflows.logs import seems_a_log, suggest_log
from casebench.data.sources import Upload

ROWS = 600
RANDOM = np.random.default_rng(0)
SCORES, CLASSES = RANDOM.random(ROWS).round(3), RANDOM.choice(["cat", "dog", "eel"], ROWS)
FLAGS = (SCORES > 0.5).astype(int)


def file(step=None, **columns):
    times = {"seen": pd.date_range("2026-01-05", periods=ROWS, freq=step)} if step else {}
    return Upload("new.csv", pd.DataFrame(times | columns).to_csv(index=False).encode())


@pytest.mark.parametrize(
    ("columns", "task", "prediction", "target"),
    [
        ({"y_pred": FLAGS, "y_pred_proba": SCORES, "y_true": FLAGS}, "binary", "y_pred_proba", "y_true"),
        ({"Risk score": SCORES * 900}, "binary", "Risk score", None),
        ({"price": SCORES * 90, "predicted_price": SCORES * 80}, "regression", "predicted_price", "price"),
        ({"prediction": SCORES * 80}, "regression", "prediction", None),
        ({"prediction": CLASSES, "true_label": CLASSES}, "multiclass", "prediction", "true_label"),
        ({"a": SCORES, "b": FLAGS}, None, None, None),
    ],
)
def test_the_task_and_its_columns_are_guessed(columns, task, prediction, target):
    guess = suggest_log(file(**columns), Remembered())
    assert [guess.get(name) for name in ("task", "prediction", "target")] == [task, prediction, target]
    assert guess["window_rows"] == 50


@pytest.mark.parametrize(("step", "every"), [("1min", "hour"), ("20min", "day"), ("2h", "week"), ("1D", "month")])
def test_the_window_is_the_shortest_that_fills_and_a_daily_forecast_is_no_log(step, every):
    log = file(step, forecast=SCORES, actual=SCORES)
    assert suggest_log(log, Remembered())["every"] == every
    assert seems_a_log(log, Remembered()) == (every in ("hour", "day"))
    assert not seems_a_log(log, Remembered(files=["new"]))


def test_a_prediction_beside_what_it_predicts_is_a_log():
    assert seems_a_log(file("1min", price_pred=SCORES, price=SCORES), Remembered())
    assert not seems_a_log(file("1min", price_pred=SCORES, load=SCORES), Remembered())


def test_another_models_options_are_offered_only_to_a_log_like_its_own():
    options = {"task": "multiclass", "prediction": "prediction", "window_rows": 200}
    remembered = Remembered(logs={"topics": RememberedLog("topics", options)})
    assert suggest_log(file(prediction=CLASSES), remembered) == options
    assert suggest_log(file(prediction=SCORES * 80), remembered)["task"] == "regression"
