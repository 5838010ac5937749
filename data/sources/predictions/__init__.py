"""From a log of single predictions to series with one value per window.

DuckDB holds the rows (`files`, `log`) and counts them (`counts`, `cells`). Only the counts reach Python, where they
become statistics (`statistics`) and series (`derive`).
"""

from casebench.data.sources.predictions.derive import read_predictions
from casebench.data.sources.predictions.options import PredictionLog

__all__ = ["PredictionLog", "read_predictions"]
