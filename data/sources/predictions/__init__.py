"""From a log of single predictions to series with one value per window.

DuckDB holds the rows (`loading`, `log`), with their values read as those of a metrics file are (`values`, `labels`),
and counts them (`counts`, `cells`). Only the counts reach Python, where each kind of model (`tasks`) makes its
statistics of them (`measures`, `statistics`), and those become series (`derive`).
"""

from casebench.data.sources.predictions.derive import read_predictions
from casebench.data.sources.predictions.loading import log_columns
from casebench.data.sources.predictions.options import PredictionLog
from casebench.data.sources.predictions.tasks import TASKS

__all__ = ["TASKS", "PredictionLog", "log_columns", "read_predictions"]
