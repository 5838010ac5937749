"""The latest values of the series."""

from collections.abc import Mapping
from typing import Any

from casebench.data import clock
from casebench.data.windows import window_number
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import NO_VALUE, UNAVAILABLE, Values
from casebench.evidence.kinds.kind import POINTS, Chart, EvidenceKind, Field
from casebench.evidence.kinds.topics import (
    PREVIOUS,
    RECENT,
    words,
)

_RECENT_POINTS = 16

_FIELDS = {
    "value": Field(
        "amount",
        "Latest value",
        "The last one up to the case's time",
        role="level",
        against=("previous_value", "expected_value", "lower_limit", "upper_limit"),
        called=r"(?:latest|current|most recent|newest|today's) (?:value|reading|observation) #"
        r"|^at # it |(?:^it|\bof [\w-]+) # now\b",
    ),
    "value_at": Field("time", "Time of the latest value", "Before the case's time if the series has stopped"),
    "cadence": Field("word", "Reported every", "The usual time between values, which is one period"),
    "points": POINTS,
    "window": Field("count", "Window number", "Of a prediction log that has no times", words("window")),
    "previous_value": Field(
        "amount",
        "Previous value",
        "The one before the latest",
        PREVIOUS,
        role="level",
        against=("expected_value", "lower_limit", "upper_limit"),
        called=r"(?:previous|prior) (?:value|reading) #",
    ),
    "change_from_previous": Field(
        "amount", "Change from previous", "The latest value minus the previous", PREVIOUS, role="change"
    ),
    "recent_values": Field("amount", "Recent values", "Oldest first, ending with the latest", RECENT, role="level"),
}


def _build(view: CaseView) -> Values:
    series = view.series
    if not len(series):
        return {UNAVAILABLE: NO_VALUE, "points": 0}
    recent = series.values[-_RECENT_POINTS:]
    values: Values = {
        "value": view.amount(recent[-1]),
        "value_at": clock.to_iso(series.times[-1]),
        "cadence": clock.duration(view.step),
        "points": len(series),
    }
    if view.world.window_rows:
        values |= {"cadence": "window", "window": window_number(series.times[-1])}
    if len(recent) > 1:
        values["previous_value"] = view.amount(recent[-2])
        values["change_from_previous"] = view.amount(recent[-1] - recent[-2])
    return values | {"recent_values": [view.amount(value) for value in recent]}


def _chart(values: Mapping[str, Any]) -> Chart:
    return Chart(range(1 - len(recent := values["recent_values"]), 1), recent, "Values before the latest")


KIND = EvidenceKind("metric_snapshot", "Latest values", _build, _FIELDS, "get_metrics", chart=_chart)
