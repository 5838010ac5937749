"""What the kinds that compare series share. Each is a table of parallel lists, the largest movement first."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from casebench.data.series import Floats, Series
from casebench.evidence.analysis.movement import Move, held_move, move_over, precedents
from casebench.evidence.analysis.panel import panel_of
from casebench.evidence.analysis.view import CaseView, Companion, z
from casebench.evidence.items import UNAVAILABLE, Scalar, Values
from casebench.evidence.kinds.kind import Chart, EvidenceKind, Field
from casebench.evidence.kinds.topics import (
    GAP,
    PAST,
)

MOVED, CLEARLY_MOVED = 2.5, 5.0
"""In standard errors."""
_MEASURED = 16
"""All are examined, and this many of those that moved most are then measured."""
_LISTED = 12
Row = tuple[float, dict[str, Scalar]]


_MOVED = {
    "compared": Field("count", "Series compared", "Only those that moved most are listed"),
    "moved_same_way": Field("count", "Moved the same way", "Of all compared, over the periods of the case's own move"),
    "moved_clearly": Field("count", "Moved clearly, either way", "Of all compared, over those periods"),
    "latest_values": Field("amount", "Latest value", "Of each, in its own unit", role="level"),
    "periods": Field("periods", "Periods", "The length of its move"),
    "changes": Field("amount", "Change", "The size of its move, in its own unit", adjusted=True, role="change"),
    "sizes_z": Field("sigma", "Size", "That change, over its usual spread", adjusted=True),
    "scores_z": Field("score", "Strength", "That change, over its standard error", adjusted=True),
}
GAPS = {
    "gap_scores_z": Field("score", "Strength of the gap", "Its move, over its standard error", GAP, adjusted=True),
    "gap_means_z": Field("sigma", "Mean gap", "During that move, against the gap's usual noise", GAP, adjusted=True),
    "gap_latest_z": Field("sigma", "Latest gap", "Against the gap's usual noise", GAP, adjusted=True),
    "gap_earlier_peaks_z": Field(
        "sigma",
        "Largest earlier gap",
        "Over the same length, in either direction",
        GAP + PAST,
        adjusted=True,
        role="size",
    ),
}


def compared(view: CaseView, others: Iterable[Series], measure: Callable[[Companion], Row], when_empty: str) -> Values:
    if (analysis := view.analysis) is None:
        return {UNAVAILABLE: "The series is too short to compare with others."}
    if not (group := list(others)):
        return {UNAVAILABLE: when_empty}
    panel = panel_of(view, group)
    most_moved = (panel.series[place] for place in np.argsort(-panel.strongest, kind="stable"))
    rows = sorted(map(measure, islice(filter(None, map(view.companion, most_moved)), _MEASURED)), key=lambda r: -r[0])
    if not rows:
        return {UNAVAILABLE: when_empty}
    listed = [fields for _, fields in rows[:_LISTED]]
    return {
        "compared": len(panel.series),
        "moved_same_way": int(np.count_nonzero(panel.during * analysis.direction >= MOVED)),
        "moved_clearly": int(np.count_nonzero(np.abs(panel.during) >= CLEARLY_MOVED)),
    } | {name: [fields[name] for fields in listed] for name in listed[0]}


def own_fields(other: Companion, move: Move) -> dict[str, Scalar]:
    return {
        "latest_values": float(f"{other.series.values[-1]:.5g}"),
        "periods": move.periods,
        "changes": float(f"{move.change:.3g}"),
        "sizes_z": z(move.change / move.usual.spread),
        "scores_z": z(move.score),
    }


def strongest_gap(values: Floats, noise_scale: Floats) -> tuple[Move, dict[str, Scalar]]:
    """The held move or the last point alone, whichever stands out more, with its largest precedent."""
    held = held_move(values, noise_scale)
    latest = (values[-1] - held.usual.level) / noise_scale[-1] / held.usual.spread
    move = held if abs(held.score) >= abs(latest) else move_over(values, noise_scale, 1)
    deviations = (values - move.usual.level) / noise_scale / move.usual.spread
    found = precedents(deviations, move.periods)
    largest = max(map(abs, found.same_way + found.other_way), default=0.0)
    return move, {
        "gap_scores_z": z(move.score),
        "gap_means_z": z(found.now),
        "gap_latest_z": z(deviations[-1]),
        "gap_earlier_peaks_z": z(largest),
    }


def comparison(
    name: str, title: str, build: Callable[[CaseView], Values], fields: Mapping[str, Field], **more: Any
) -> EvidenceKind:
    """The first of `fields` names the compared series."""
    rows = next(iter(fields))

    def chart(values: Mapping[str, Any]) -> Chart | None:
        return Chart(values[rows], values["sizes_z"], "Size of the move (σ)") if rows in values else None

    fields = {**fields, **_MOVED}
    return EvidenceKind(name, title, build, fields, "get_comparisons", rows=rows, chart=chart, **more)
