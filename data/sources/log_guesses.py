"""A first guess at the options for a prediction log. It fills in a form, and is never used unseen."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.sources.cells import Cells, filled, matches
from casebench.data.sources.dates import looks_like_dates
from casebench.data.sources.names import named_like, names_identifier, plain_name
from casebench.data.sources.numbers import is_numeric
from casebench.data.sources.table import Table
from casebench.data.sources.times import read_times

# Both best first. A file with the first of each is taken for a log.
_PREDICTIONS = (r"yhat|y?pred|predict(ed|ion)|predicted\w+|forecast", r".*(prob(a|ability)?|score)|pd", r".*pred.*")
_TARGETS = (
    r"y|ytrue|target|label|outcome|groundtruth|(actual|true|observed)(class|label|value)?|actual\w+",
    r".*(target|label|outcome|actual|true)|(is)?(default(ed)?|fraud|churn(ed)?|bad)",
)
_TIMES = ("timestamp", "datetime", "time", "date", "ts", "scoredat", "createdat")
_PERIODS = {"day": clock.DAY, "week": clock.WEEK, "month": 30 * clock.DAY}
_FULL_WINDOW, _WINDOWS, _MOST_CLASSES = 50, 30, 20


def named_like_log(columns: Iterable[str]) -> bool:
    names = list(columns)
    return bool(_named(names, _PREDICTIONS[:1]) and _named(names, _TARGETS[:1]))


def guess_log_options(table: Table) -> dict[str, str | int]:
    """By the names of `PredictionLog`. What nothing hints at is left out."""
    cells = table.columns
    predictions = _named(cells, _PREDICTIONS)
    target = next((name for name in _named(cells, _TARGETS) if name not in predictions[:1]), None)
    if predictions and not target:
        bare = re.sub("predicted|prediction|pred", "", plain_name(predictions[0]))
        target = named_like((name for name in cells if name != predictions[0]), [bare])
    if target and len(_values(cells[target])) == 2:
        # Beside a score, a predicted 0 or 1 is only its rounding.
        predictions.sort(key=lambda name: not (is_numeric(cells[name]) and len(_values(cells[name])) > 2))
    prediction = next((name for name in predictions if name != target), None)
    dated = [name for name in cells if looks_like_dates(cells[name])]
    time = named_like(dated, _TIMES) or next(iter(dated), None) or named_like(cells, _TIMES)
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
    with suppress(InputError):
        times = read_times(replace(table, notes=[]), time)
        span = int(times.max() - times.min()) if len(times) else 0
        if 0 < span < 2 * clock.DAY and len(times) * clock.HOUR >= _FULL_WINDOW * span:
            return "hour"
        return next((name for name, length in _PERIODS.items() if len(times) * length >= _FULL_WINDOW * span), "month")
    return "day"
