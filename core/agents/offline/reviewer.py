"""The offline reviewer. It audits what a finding claims against the evidence, and forms no verdict of its own."""

from collections.abc import Iterator
from typing import Any

from casebench.core.agents.offline import sampling
from casebench.core.agents.offline.facts import Facts, Fields
from casebench.core.agents.offline.movements import PLAIN_MOVE, far_beyond_precedent
from casebench.data.series import ALL

Objections = Iterator[tuple[str, str]]
"""Pairs of a decision and its reason."""

_NO_MOVE = 2.0
_NEEDS = {
    "level_shift": ("historical_baseline",),
    "gradual_drift": ("historical_baseline",),
    "spike": ("historical_baseline",),
    "data_quality": ("data_quality",),
    "segment_failure": ("segment_comparison", "location", "breakdown", "slice_series"),
    "mix_shift": ("location", "breakdown"),
    "metric_contradiction": ("related_metrics",),
    "population_shock": ("peer_models",),
    "small_sample": ("data_quality",),
    "seasonality": ("seasonality",),
    "recovery": ("recovery", "historical_baseline"),
    "definition_change": ("release_notes", "note_search"),
    "planned_change": ("release_notes", "note_search"),
}


def review_finding(facts: Facts, finding: Fields) -> dict[str, Any]:
    objections = list(_citations(facts, finding))
    if not finding["abstained"]:
        objections += [*_support(facts, finding), *_contrary(facts, finding), *_severity(facts, finding)]
    if not objections:
        approval = "The citations hold, nothing in the evidence speaks against the finding, and the severity fits."
        return {"decision": "approve", "reasons": [approval]}
    decision = "reject" if any(decision == "reject" for decision, _ in objections) else "revise"
    return {"decision": decision, "reasons": list(dict.fromkeys(reason for _, reason in objections))}


def _citations(facts: Facts, finding: Fields) -> Objections:
    items = {item["evidence_id"]: item for item in facts.items.values()}
    quotes = finding["supporting_evidence"]
    for cited in [*finding["evidence_ids"], *(quote["evidence_id"] for quote in quotes)]:
        if cited not in items:
            yield "reject", f"It cites {cited}, which is not in the evidence."
    for quote in quotes:
        item, field = items.get(quote["evidence_id"]), quote["field"]
        if item and not (field in item["values"] and _agrees(quote["value"], item["values"][field])):
            yield "revise", f"It misquotes “{field.replace('_', ' ')}” of “{item['title']}”."


def _agrees(quoted: Any, actual: Any) -> bool:
    """Loosely: the checks judge rounding, and the reviewer objects only to what a reader would see is wrong."""
    if isinstance(quoted, list):
        return all(_agrees(part, actual) for part in quoted)
    if isinstance(actual, list):
        return any(_agrees(quoted, part) for part in actual)
    if isinstance(quoted, int | float) and isinstance(actual, int | float):
        return abs(quoted - actual) <= 0.1 * abs(actual) or round(actual, 1) == quoted
    return isinstance(quoted, str) or quoted == actual


def _support(facts: Facts, finding: Fields) -> Objections:
    mechanism = finding["anomaly_type"]
    named = mechanism.replace("_", " ")
    cited = {*finding["evidence_ids"], *(quote["evidence_id"] for quote in finding["supporting_evidence"])}
    needed = _NEEDS.get(mechanism, ())
    if not cited:
        yield "reject", "It gives a verdict and cites no evidence."
    elif needed and not any(
        facts[each] and facts.id_of(each) in cited for kind in needed for each in facts.asked(kind)
    ):
        yield "revise", f"It names {named} without citing the evidence that would show it."
    base = facts["historical_baseline"]
    still = base and max(abs(base["move_score_z"]), abs(base["latest_z"])) < _NO_MOVE
    if mechanism in ("level_shift", "gradual_drift", "spike") and still:
        yield "reject", f"It names a {named}, but the baseline shows no movement."
    if (
        mechanism in ("definition_change", "planned_change")
        and "release_notes" in facts.items
        and not facts.asked("note_search")
    ):
        notes = [note for note in facts.rows("release_notes") if note["metrics"] in (None, facts.key.metric)]
        if all(note["kinds"] in ("note", "incident") for note in notes):
            yield "reject", f"It relies on a {named}, but none is announced for this metric."
    quality = facts["data_quality"]
    if mechanism == "small_sample" and quality and quality.get("share_of_typical_sample", 1) > 0.7:
        yield "reject", "It relies on a small sample, but the sample is not known to be small."


def _contrary(facts: Facts, finding: Fields) -> Objections:
    """Only dismissals are searched for what they ignore: a confirmed anomaly reaches its owner anyway."""
    if finding["anomaly_detected"]:
        return
    base, quality = facts["historical_baseline"], facts["data_quality"]
    as_noise = finding["anomaly_type"] in ("normal_variation", "noisy_metric", "small_sample", "other")
    known_noise = facts["earlier_decisions"].get("weight_dismissed", 0) >= 2
    if base and as_noise and not known_noise and far_beyond_precedent(facts):
        yield "reject", "It dismisses a move far larger than any before it, with nothing to explain it."
    if (quality.get("missing_rate") or 0) >= max(0.1, 2 * quality.get("highest_early_missing_rate", 1)):
        yield "reject", "It ignores that far more inputs are missing than before."
    if quality and quality["periods_since_last_value"] > max(3, 2 * quality.get("longest_earlier_gap_periods", 1)):
        yield "reject", "It dismisses the case on data that is out of date."
    announced = finding["anomaly_type"] in ("definition_change", "planned_change")
    for row in facts.rows("segment_comparison") if facts.key.segment == ALL and not announced else ():
        apart = min(abs(row["gap_scores_z"]), abs(row["scores_z"])) >= PLAIN_MOVE
        matters = abs(row["changes"]) >= sampling.least_change(facts)
        if apart and matters and abs(row["gap_means_z"]) >= 2 * row["gap_earlier_peaks_z"]:
            yield "revise", f"It ignores that segment {row['segments']} has moved on its own."


def _severity(facts: Facts, finding: Fields) -> Objections:
    base, severity = facts["historical_baseline"], finding["severity"]
    if finding["anomaly_detected"] == (severity == "none"):
        yield "revise", "Its severity contradicts its verdict."
    if not base or finding["anomaly_type"] not in ("level_shift", "gradual_drift", "spike"):
        return
    size = max(abs(base["move_size_z"]), abs(base["latest_z"]))
    past_limit = (facts["validation_rule"].get("margin_to_nearest_limit") or 0) < 0
    if severity == "low" and past_limit and size >= 2 * PLAIN_MOVE:
        yield "revise", "Low severity understates a very large move that has crossed the owner's limit."
    if severity == "high" and not past_limit and size < 2 * _NO_MOVE:
        yield "revise", "High severity overstates a small move that crosses no limit."
