"""What the series that are derived from a prediction log mean, for the import and the evidence alike."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from casebench.data import clock
from casebench.data.series import Series

FIRST_WINDOW = clock.from_iso("2000-01-01")
"""Where windows are counted in rows, window k stands k days after this."""
DRIFT = "drift:"
"""With a feature's name, the metric that holds that feature's PSI."""
MISSING = "missing:"
"""With a feature's name, the metric that holds the share of rows in which it is empty."""
RECALL = "recall:"
"""With a class's name, the metric that holds the share of that class which the model found."""

MATERIAL_PSI = 0.1
"""The line below which model validators call a population stable."""
_CHANCE_ERRORS = 3.0
_EARLY_WINDOWS = 10


@dataclass(frozen=True)
class Meaning:
    """The smallest change in a metric that matters is the least of those given."""

    amount: float | None = None
    share: float | None = None
    """Of its usual value."""
    spreads: float | None = None
    """In standard deviations of the records."""
    remark: str | None = None
    """What a finding says of the metric, where its name could mislead."""


MEAN = Meaning(spreads=0.1)
"""Half of what is conventionally called a small effect."""
_OF_EVERY_TASK = {
    "volume": Meaning(share=0.2),
    "missing_rate": Meaning(amount=0.01),
    MISSING: Meaning(amount=0.05),
    "psi": Meaning(amount=MATERIAL_PSI),
    DRIFT: Meaning(amount=MATERIAL_PSI),
}


def meaning_of(metric: str) -> Meaning:
    family, colon, _ = metric.partition(":")
    return _meanings().get(family + colon, MEAN)


@cache
def _meanings() -> dict[str, Meaning]:
    # Not at the top, since the tasks build on this module, and only a log's series need them.
    from casebench.data.sources.predictions.tasks import TASKS

    return _OF_EVERY_TASK | {metric: each for task in TASKS.values() for metric, each in task.meanings.items()}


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
    meaning = meaning_of(metric)
    bars = [] if meaning.amount is None else [meaning.amount]
    if meaning.share:
        bars.append(meaning.share * abs(float(np.median(early.values))))
    if meaning.spreads and sizes is not None:
        bars.append(meaning.spreads * float(np.nanmedian(errors * np.sqrt(sizes))))
    return max(min(bars, default=0.0), chance_change(metric, error))


def chance_change(metric: str, error: float) -> float:
    """What sampling alone can do to one window. The error of a PSI is its noise floor already."""
    return error if is_psi(metric) else _CHANCE_ERRORS * error
