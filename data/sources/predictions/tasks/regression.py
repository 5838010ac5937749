"""A model that predicts a number."""

from collections.abc import Iterator, Sequence

import numpy as np

from casebench.data.sources.predictions.files import LogColumn
from casebench.data.sources.predictions.measures import LogWindows, Measure
from casebench.data.sources.predictions.task import ModelTask
from casebench.data.sources.predictions.values import LogValues
from casebench.data.terms import passing
from casebench.data.windows import MEAN, Meaning

_ERROR = "(prediction - target)"
_MEANS = {"mean_prediction": "prediction", "mean_target": "target", "mae": f"abs{_ERROR}", "bias": _ERROR}


def _read(values: LogValues, predictions: Sequence[LogColumn], targets: Sequence[LogColumn]) -> list[str]:
    problem = f"is not a number; leave it blank if unknown or, for classes, {passing('task', 'multiclass')}"
    return [values.amounts(column, problem) for column in (*predictions, *targets)]


def _of_predictions(windows: LogWindows) -> Iterator[Measure]:
    yield windows.mean("mean_prediction", _MEANS["mean_prediction"])
    yield windows.prediction_drift("the prediction", numeric=True)


def _of_targets(windows: LogWindows) -> Iterator[Measure]:
    mae = windows.mean("mae", _MEANS["mae"])
    yield from (mae, windows.mean("bias", _MEANS["bias"]), windows.mean("mean_target", _MEANS["mean_target"]))
    square = f"{_ERROR} * {_ERROR}"
    # The root of a mean moves by half as large a share as the mean does.
    rows, rmse, spread = windows.counts.per_window(
        f"count({square})",
        f"sqrt(favg({square}))::FLOAT",
        f"(stddev_samp({square}) / nullif(2 * sqrt(favg({square})), 0))::FLOAT",
    )
    yield Measure("rmse", rmse, rows, spread / np.sqrt(rows), mae.sufficient)


TASK = ModelTask(
    "regression",
    _read,
    _of_predictions,
    _of_targets,
    meanings={
        "mae": Meaning(share=0.1),
        "rmse": Meaning(share=0.1),
        "bias": Meaning(spreads=MEAN.spreads, remark="Bias is the mean prediction minus the mean target."),
        "mean_prediction": MEAN,
        "mean_target": MEAN,
    },
    means=_MEANS,
)
