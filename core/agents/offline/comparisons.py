"""Signals in other series: a failing segment, metrics that disagree, and models that moved together."""

import math

from casebench.core.agents.offline import words
from casebench.core.agents.offline.facts import Facts, Fields
from casebench.core.agents.offline.signals import Shift, Signal, Statement, beyond, chance, log_ratio, real
from casebench.data.series import ALL
from casebench.data.wording import counted

GAP_EVEN_AT = 4.8
"""Higher than for the series itself: each case offers several comparisons, and each is a chance to be fooled."""
LINKED = 0.55
"""The correlation from which two metrics are expected to agree."""
PEER_MOVED = 2.5


def failing_segment(facts: Facts) -> Signal | None:
    """For the whole population only: a segment's own case is not about its neighbours."""
    rows = facts.rows("segment_comparison")
    if facts.key.segment != ALL or not rows:
        return None
    row = rows[0]
    text = (
        f"Segment {row['segments']} has been {words.deviations(row['sizes_z'])} {words.side(row['changes'])} its usual "
        f"level for {counted(row['periods'], 'period')}, apart from the whole population."
    )
    probability = _gap(row) * beyond(abs(row["scores_z"]), 2.5, 2.5) * (row["scores_z"] * row["gap_scores_z"] > 0)
    error = abs(row["changes"] / row["scores_z"]) if row["scores_z"] else 0.0
    statement = Statement(text, "segment_comparison", ("segments", "sizes_z"))
    shift = Shift(row["segments"], row["periods"], row["changes"], error)
    return Signal("segment_failure", probability, row["sizes_z"], statement, shift)


def moved_alone(facts: Facts, size: float) -> Statement | None:
    """The case's segment moved, and its neighbours did not."""
    rows = [row for row in facts.rows("segment_comparison") if row["segments"] != ALL]
    if facts.key.segment == ALL or not rows:
        return None
    if all(abs(row["sizes_z"]) < abs(size) / 2 and abs(row["gap_scores_z"]) > PEER_MOVED for row in rows):
        return Statement("The other segments did not move with it.", "segment_comparison", ("segments", "sizes_z"))
    return None


def contradiction(facts: Facts) -> Signal | None:
    base = facts["historical_baseline"]
    own = max(base["move_size_z"], base["latest_z"], key=abs)

    def strength(row: Fields) -> float:
        # A slope fitted on noise is too flat, so a large move that both metrics share leaves a gap too.
        followed = abs(own) > 3 and 0.45 < row["sizes_z"] / math.copysign(1, row["correlations"]) / own < 2.2
        return 0.0 if followed else _gap(row) * beyond(abs(row["correlations"]), LINKED, 25)

    row = max(facts.rows("related_metrics"), key=strength, default=None)
    if row is None:
        return None
    text = (
        f"It usually moves with {words.metric(row['metrics'])} (correlation {row['correlations']:+.2f}), but for "
        f"{counted(row['periods'], 'period')} the two have been {words.deviations(row['gap_means_z'])} apart."
    )
    statement = Statement(text, "related_metrics", ("metrics", "correlations", "gap_means_z"))
    return Signal("metric_contradiction", strength(row), abs(row["gap_means_z"]) / 2, statement)


def peers_moved(facts: Facts, size: float) -> Statement | None:
    """Most other models moved the same way over the same periods."""
    rows = facts.rows("peer_models")
    moved = [row["models"] for row in rows if abs(row["scores_z"]) >= PEER_MOVED and row["scores_z"] * size > 0]
    if len(moved) < 2 or len(moved) < 0.6 * min(facts["peer_models"]["compared"], 16):
        return None
    text = f"Other models moved the same way at the same time, among them {' and '.join(moved[:2])}."
    return Statement(text, "peer_models", ("models", "scores_z"))


def _gap(row: Fields) -> float:
    unprecedented = beyond(log_ratio(row["gap_means_z"], row["gap_earlier_peaks_z"]), 0.35, 7)
    # The last point is one standard deviation of noise away from either the gap or nothing: which is likelier?
    mean = row["gap_means_z"]
    still_open = chance(2.0 + mean * (row["gap_latest_z"] - mean / 2) / (1 + (mean / 4) ** 2))
    return real(abs(row["gap_scores_z"]), GAP_EVEN_AT) * unprecedented * still_open
