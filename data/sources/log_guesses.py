"""Guesses that a file is a prediction log, and at its options, which fill in a form and are never used unseen."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.series import Times
from casebench.data.sources.cells import Cells, filled, matches
from casebench.data.sources.dates import looks_like_dates
from casebench.data.sources.names import named_like, names_identifier, plain_name
from casebench.data.sources.numbers import is_numeric
from casebench.data.sources.table import Table
from casebench.data.sources.times import read_times

# Both best first. A file with the first of each is taken for a log.
_PREDICTIONS = (r"yhat|\w*pred(icted|iction)?|predicted\w+|forecast", r".*(prob(a|ability)?|score)|pd", r".*pred.*")
_TARGETS = (
    r"y|ytrue|target|label|outcome|groundtruth|(actual|true|observed)(class|label|value)?|actual\w+",
    r".*(target|label|outcome|actual|true)|(is)?(default(ed)?|fraud|churn(ed)?|bad)",
)
_TIMES = ("timestamp", "datetime", "time", "date", "ts", "scoredat", "createdat")
_PERIODS = {"day": clock.DAY, "week": clock.WEEK, "month": 30 * clock.DAY}
_FULL_WINDOW, _WINDOWS, _MOST_CLASSES = 50, 30, 20
_GAP_CLASS, _SCHEDULES, _FREQUENT = 1.25, 3, 6 * clock.HOUR
"""On a schedule, most gaps are within a quarter of three lengths. Of gaps at random, about a quarter are."""


def named_like_log(columns: Iterable[str]) -> bool:
    names = list(columns)
    predictions = _named(names, _PREDICTIONS[:1])
    return bool(predictions and (_named(names, _TARGETS[:1]) or _predicted_column(names, predictions[0])))


def predicted_on_demand(table: Table) -> str | None:
    """The column of predictions, if the rows come often and at random, as requests do. Metrics come on a schedule."""
    if not (predictions := _named(table.columns, _PREDICTIONS[:1])) or not (time := _time_column(table)):
        return None
    gaps = np.diff(np.unique(_times(table, time)))
    if not len(gaps) or np.median(gaps) > _FREQUENT:
        return None
    _, alike = np.unique(np.round(np.log(gaps) / np.log(_GAP_CLASS)), return_counts=True)
    return predictions[0] if np.sort(alike)[-_SCHEDULES:].sum() < len(gaps) / 2 else None


def guess_log_options(table: Table) -> dict[str, str | int]:
    """By the names of `PredictionLog`. What nothing hints at is left out."""
    cells = table.columns
    predictions = _named(cells, _PREDICTIONS)
    target = next((name for name in _named(cells, _TARGETS) if name not in predictions[:1]), None)
    if predictions and not target:
        target = _predicted_column(cells, predictions[0])
    if target and len(_values(cells[target])) == 2:
        # Beside a score, a predicted 0 or 1 is only its rounding.
        predictions.sort(key=lambda name: not (is_numeric(cells[name]) and len(_values(cells[name])) > 2))
    prediction = next((name for name in predictions if name != target), None)
    time = _time_column(table)
    key = next((name for name in cells if names_identifier(name) and len(cells[name].unique()) == len(table)), None)
    found = {
        "task": prediction and _task(prediction, cells[prediction], cells[target] if target else None),
        "prediction": prediction,
        "target": target,
        "id": key,
        "time": time,
        "every": time and _period(table, time),
        "window_rows": None if time else max(_FULL_WINDOW, 10 ** (len(str(len(table) // _WINDOWS)) - 1)),
    }
    return {name: value for name, value in found.items() if value}


def _named(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for each in patterns for name in names if re.fullmatch(each, plain_name(name))))


def _predicted_column(names: Iterable[str], prediction: str) -> str | None:
    """`price`, for `predicted_price`."""
    bare = re.sub("predicted|prediction|pred", "", plain_name(prediction))
    return named_like((name for name in names if name != prediction), [bare]) if bare else None


def _time_column(table: Table) -> str | None:
    dated = [name for name, cells in table.columns.items() if looks_like_dates(cells)]
    return named_like(dated, _TIMES) or next(iter(dated), None) or named_like(table.columns, _TIMES)


def _times(table: Table, time: str) -> Times:
    """None at all if they cannot be read; reading the file says why."""
    with suppress(InputError):
        return read_times(replace(table, notes=[]), time)
    return np.zeros(0, np.int64)


def _values(cells: Cells) -> Cells:
    return cells.filter(filled(cells)).unique()


def _task(name: str, predictions: Cells, targets: Cells | None) -> str:
    values = _values(predictions)
    if not is_numeric(values) or (len(values) <= _MOST_CLASSES and matches(values, r"\d+(\.0)?").all()):
        return "multiclass"
    if targets is not None and len(known := _values(targets)):
        return "binary" if len(known) <= 2 else "regression"
    scores = _named([name], _PREDICTIONS[1:2]) or matches(values, r"0?[.,]\d+|[01]([.,]0+)?|.*e-\d+").all()
    return "binary" if scores else "regression"


def _period(table: Table, time: str) -> str:
    """The shortest that fills a window."""
    times = _times(table, time)
    span = int(times.max() - times.min()) if len(times) else 0
    if 0 < span < 2 * clock.DAY and len(times) * clock.HOUR >= _FULL_WINDOW * span:
        return "hour"
    return next((name for name, length in _PERIODS.items() if len(times) * length >= _FULL_WINDOW * span), "month")
