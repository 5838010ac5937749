"""From flagged points and silences to one detection per episode."""

from dataclasses import dataclass

import numpy as np

from casebench.data.detection import trailing
from casebench.data.detection.signals import MEMORY, MIN_HISTORY, SIGNALS, WINDOWS
from casebench.data.series import Series

# An episode ends after a quiet stretch of a tenth of the history so far, within these bounds. The lower keeps one step
# from being found as an extreme and again as a level; the upper is eight hours of five-minute data.
_QUIET_SHARE = 10
_QUIET_POINTS = (WINDOWS[0], 96)
_SILENCE = 3.5
"""A silence is news once it is this many times the longest before it."""


@dataclass(frozen=True)
class Detection:
    """`as_of` is the first moment at which the episode could be seen."""

    as_of: int
    reason: str


def movements(series: Series, material: float = 0.0) -> list[Detection]:
    """The start of each episode. Appending data never moves or removes one.

    A change smaller than `material`, in the metric's unit, is never a case, however significant.
    """
    series = series.observed()
    if len(series) <= MIN_HISTORY:
        return []
    signs = [sign for signal in SIGNALS for sign in signal(series, material)]
    flagged = np.flatnonzero(np.any([sign.directions != 0 for sign in signs], axis=0))
    quiet = np.diff(flagged, prepend=-np.inf)
    detections = []
    for point in flagged[quiet > np.clip(flagged // _QUIET_SHARE, *_QUIET_POINTS)]:
        sign = next(sign for sign in signs if sign.directions[point])
        reason = sign.high if sign.directions[point] > 0 else sign.low
        detections.append(Detection(int(series.times[point]), f"Detected: {reason}"))
    return detections


def silences(series: Series, until: int) -> list[Detection]:
    """Where values stopped coming. `until` is a time up to which other data is known to have arrived."""
    times = series.observed().times
    following = np.diff(times, append=until)
    longest = trailing.highest(trailing.delayed(following.astype(np.float64), 1), MEMORY)
    longest[:MIN_HISTORY] = np.nan
    stopped = np.flatnonzero(following > _SILENCE * longest)
    return [Detection(int(times[i]) + int(_SILENCE * longest[i]), "Detected: the data stopped") for i in stopped]
