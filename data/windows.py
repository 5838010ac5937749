"""What the series that are derived from a prediction log mean, for the import and the evidence alike."""

import math

import numpy as np

from casebench.data import clock
from casebench.data.series import Series

FIRST_WINDOW = clock.from_iso("2000-01-01")
"""Where windows are counted in rows, window k stands k days after this."""
DRIFT = "drift:"
"""With a feature's name, the metric that holds that feature's PSI."""

MATERIAL_PSI = 0.1
"""The line below which model validators call a population stable."""
_MATERIAL = {"auc": 0.02, "ks": 0.04, "missing_rate": 0.01}
"""Two points of AUC are about four of KS."""
_MATERIAL_SPREADS = 0.1
"""For a mean, in standard deviations of the records: half of what is conventionally called a small effect."""
_MATERIAL_SHARE = 0.2
"""Of the volume, and of an outcome rate so low that it could double within a tenth of a standard deviation."""
_CHANCE_ERRORS = 3.0
_EARLY_WINDOWS = 10


def window_number(moment: int) -> int:
    return (int(moment) - FIRST_WINDOW) // clock.DAY


def window_name(moment: int) -> str:
    """Reference windows are counted back from the log."""
    number = window_number(moment)
    return f"window {number}" if number >= 0 else f"reference window −{-number}"


def is_psi(metric: str) -> bool:
    return metric == "psi" or metric.startswith(DRIFT)


def least_change(series: Series, window_rows: int | None) -> float:
    """That deserves a case. A feature's drift explains a case and opens none, nor does a volume that is fixed."""
    silent = (DRIFT, "volume") if window_rows else (DRIFT,)
    return math.inf if series.key.metric.startswith(silent) else material_change(series)


def material_change(series: Series, error: float | None = None) -> float:
    """The smallest change that both matters and exceeds what sampling does to a window with this `error`.

    It rests on the first windows alone, so later ones never move it. Without an `error`, theirs is taken.
    """
    early, metric = series.observed().take(slice(_EARLY_WINDOWS)), series.key.metric
    errors, sizes = early.sampling_errors, early.sample_sizes
    assert errors is not None
    error = float(np.nanmedian(errors)) if error is None else error
    if is_psi(metric):
        return max(MATERIAL_PSI, chance_change(metric, error))
    least = _MATERIAL.get(metric)
    if least is None:
        least = _MATERIAL_SHARE * abs(float(np.median(early.values)))
        if sizes is not None:
            small_effect = _MATERIAL_SPREADS * float(np.nanmedian(errors * np.sqrt(sizes)))
            least = min(least, small_effect) if metric == "outcome_rate" else small_effect
    return max(least, chance_change(metric, error))


def chance_change(metric: str, error: float) -> float:
    """What sampling alone can do to one window. The error of a PSI is its noise floor already."""
    return error if is_psi(metric) else _CHANCE_ERRORS * error
