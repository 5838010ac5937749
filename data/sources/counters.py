"""A Prometheus counter only rises, until its process restarts. What can be unusual is its rate."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

from casebench.data import clock
from casebench.data.series import PER_SECOND
from casebench.data.sources.records import Note
from casebench.data.wording import listed, quoted

Samples = list[tuple[Any, float | None]]
_RISES_PER_RESTART = 5
"""A series that falls more often than this is a gauge, whatever its name."""


class Rate(NamedTuple):
    metric: str
    samples: Samples
    notes: list[Note]


def as_rate(metric: str, segment: str, samples: Samples) -> Rate | None:
    """None unless both the name and the values are a counter's. The first sample has no rate."""
    if not metric.endswith("_total") or not all(isinstance(time, int | float) for time, _ in samples):
        return None
    counts = sorted({time: value for time, value in samples if value is not None and math.isfinite(value)}.items())
    steps = list(pairwise(counts))
    restarts = [time for (_, before), (time, now) in steps if now < before]
    rises = sum(now > before for (_, before), (_, now) in steps)
    if not steps or min(value for _, value in counts) < 0 or len(restarts) > max(1, rises // _RISES_PER_RESTART):
        return None
    rates = {end: (now - before if now >= before else now) / (end - start) for (start, before), (end, now) in steps}
    name = metric + PER_SECOND
    notes = [Note("assumed", f"{quoted(metric)} is a counter: read as its rate, {quoted(name)}")]
    if restarts:
        whose = f"{quoted(metric)} ({segment})" if segment else quoted(metric)
        when = listed([clock.readable(round(time * clock.SECOND)) for time in restarts])
        notes.append(Note("assumed", f"the counter {whose} restarted at {when}: counted from zero there"))
    return Rate(name, [(time, rates.get(time)) for time, _ in samples if time != counts[0][0]], notes)
