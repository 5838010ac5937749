"""From flagged points to one detection per episode."""

from dataclasses import dataclass

import numpy as np

from casebench.data.detection.signals import MIN_HISTORY, SHIFT_POINTS, SIGNALS
from casebench.data.series import Series

# An episode ends after a quiet stretch of a twentieth of the history so far, within these bounds. The lower keeps
# one step from being found as an extreme and again as a shift; the upper is four hours of five-minute data.
_QUIET_SHARE = 20
_QUIET_POINTS = (SHIFT_POINTS, 48)


@dataclass(frozen=True)
class Detection:
    """`as_of` is the first moment at which the episode could be seen."""

    as_of: int
    reason: str


def detect(series: Series) -> list[Detection]:
    """The start of each episode. Appending data never moves or removes a detection."""
    observed = series.observed()
    if len(observed) <= MIN_HISTORY:
        return []
    directions = np.array([signal(observed.values) for signal, _ in SIGNALS])
    flagged = np.flatnonzero(directions.any(axis=0))
    quiet = np.diff(flagged, prepend=-np.inf)
    detections = []
    for point in flagged[quiet > np.clip(flagged // _QUIET_SHARE, *_QUIET_POINTS)]:
        signal = int(np.flatnonzero(directions[:, point])[0])
        side = "above" if directions[signal, point] > 0 else "below"
        detections.append(Detection(int(observed.times[point]), SIGNALS[signal][1].format(side=side)))
    return detections
