"""Signals in other series: a failing segment, metrics that disagree, and models that moved together."""

import math

from casebench.core.agents.offline import words
from casebench.core.agents.offline.facts import Facts, Fields
from casebench.core.agents.offline.signals import Shift, Signal, Statement, beyond, chance, log_ratio, real
from casebench.data.series import ALL
from casebench.data.wording import counted
from casebench.evidence.kinds.comparing import MOVED

GAP_EVEN_AT = 4.8
"""Higher than for the series itself: each case offers several comparisons, and each is a chance to be fooled."""
LINKED = 0.55
"""The correlation from which two metrics are expected to agree."""
BY_CHANCE = 0.05
"""The share of many calm segments that can seem to have moved."""
MANY_METRICS = 4


def failing_segment(facts: Facts) -> Signal | None:
    """For the whole population only: a segment's own case is not about its neighbours."""
    rows = facts.rows("segment_comparison")
    if facts.key.segment != ALL or not rows:
        return None
    row = rows[0]
    change, since = row["changes"], words.period(facts, row["started_at"])
    level = "usual" if facts["historical_baseline"]["expected_is_steady"] else "expected"
    text = (
        f"Segment {row['segments']} is about {words.number(abs(change))} {words.side(change)} its {level} level, "
        f"at {words.number(row['latest_values'], change)}, in a move that dates from {since}."
    )
    probability = _gap(row) * beyond(abs(row["scores_z"]), 2.5, 2.5) * (row["scores_z"] * row["gap_scores_z"] > 0)
    error = abs(row["changes"] / row["scores_z"]) if row["scores_z"] else 0.0
    statement = Statement(text, "segment_comparison", ("segments", "changes", "latest_values"))
    shift = Shift(row["segments"], row["periods"], change, error, since=row["started_at"])
    return Signal("segment_failure", probability, row["sizes_z"], statement, shift)


def moved_alone(facts: Facts, size: float) -> Statement | None:
    """The case's segment moved, and its neighbours did not."""
    rows, counts = facts.rows("segment_comparison"), facts["segment_comparison"]
    if facts.key.segment == ALL or not rows or counts["moved_same_way"] > BY_CHANCE * counts["compared"]:
        return None
    if all(abs(row["sizes_z"]) < abs(size) / 2 and abs(row["gap_scores_z"]) > MOVED for row in rows):
        few = "Hardly any other segment" if counts["moved_same_way"] else "No other segment"
        return Statement(f"{few} moved with it.", "segment_comparison", ("moved_same_way", "compared"))
    return None


def segments_moved(facts: Facts) -> Statement | None:
    """Most segments moved with the case's series."""
    counts = facts["segment_comparison"]
    moved, compared = counts.get("moved_same_way", 0), counts.get("compared", 0)
    if moved <= compared / 2 or (facts.key.segment == ALL and moved < 2):
        return None
    other = "" if facts.key.segment == ALL else "other "
    text = f"{f'Every {other}segment' if moved == compared else f'Most {other}segments'} moved the same way."
    return Statement(text, "segment_comparison", ("moved_same_way", "compared"))


def whole_moved(facts: Facts, shift: Shift) -> Statement | None:
    """The whole population has moved as never before, and the case's segment at least half as far with it."""
    whole = facts["segment_comparison"]
    if abs(whole.get("whole_score_z", 0)) < GAP_EVEN_AT or whole["whole_earlier_as_large"] or not whole["whole_change"]:
        return None
    if shift.change / whole["whole_change"] < 0.5:
        return None
    return Statement("The whole population moved the same way.", "segment_comparison", ("whole_change",))


def metrics_moved(facts: Facts) -> float:
    """From 0 to 1: how far the model's other metrics bear out a movement. One that always follows it says little."""
    counts = facts["related_metrics"]
    return float(min(max(counts.get("moved_clearly", 0) - 1, 0) / MANY_METRICS, 1.0))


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
    way = "with" if row["correlations"] > 0 else "against"
    text = (
        f"It usually moves {way} {words.metric(row['metrics'])}, but has not for {counted(row['periods'], 'period')}."
    )
    statement = Statement(text, "related_metrics", ("metrics", "correlations", "periods", "gap_means_z"))
    return Signal("metric_contradiction", strength(row), abs(row["gap_means_z"]) / 2, statement)


def peers_moved(facts: Facts) -> Statement | None:
    """Most other models moved the same way over the same periods."""
    counts, base = facts["peer_models"], facts["historical_baseline"]
    if counts.get("moved_same_way", 0) < max(2, 0.6 * counts.get("compared", 0)):
        return None
    way = max(base["move_score_z"], base["latest_allowing_for_sample_z"], key=abs)
    moved = [row["models"] for row in facts.rows("peer_models") if row["scores_z"] * math.copysign(1, way) >= MOVED]
    among = f", among them {words.joined(moved[:2], 2)}" if moved else ""
    text = f"Most other models moved the same way at the same time{among}."
    return Statement(text, "peer_models", ("models", "moved_same_way", "compared"))


def _gap(row: Fields) -> float:
    unprecedented = beyond(log_ratio(row["gap_means_z"], row["gap_earlier_peaks_z"]), 0.35, 7)
    # The last point is one standard deviation of noise away from either the gap or nothing: which is likelier?
    mean = row["gap_means_z"]
    still_open = chance(2.0 + mean * (row["gap_latest_z"] - mean / 2) / (1 + (mean / 4) ** 2))
    return real(abs(row["gap_scores_z"]), GAP_EVEN_AT) * unprecedented * still_open
