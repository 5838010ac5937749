"""From a judgement to a finding that a person can read and check."""

from typing import Any

from casebench.core.agents.offline import sampling, words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.judgement import Judgement
from casebench.core.agents.offline.signals import Statement
from casebench.data.mechanisms import MEANINGS, Mechanism
from casebench.data.series import ALL

_WORTH_MENTIONING = 0.15
_SURE = 0.9
_SHORT_HISTORY = 12

# The lead sentence of a summary, and what to do next.
_READINGS: dict[Mechanism, tuple[str, str]] = {
    "level_shift": ("has stepped to a new level", "Check deployments and input feeds around the start of the move."),
    "gradual_drift": ("is drifting", "Compare recent inputs with the training population; consider recalibrating."),
    "spike": ("has jumped far out of its usual range", "Inspect the latest batch, and watch the next value."),
    "data_quality": ("rests on faulty data", "Check the upstream feed, then recompute the metric."),
    "segment_failure": ("has moved in one segment alone", "Inspect that segment's inputs and recent changes to it."),
    "metric_contradiction": ("disagrees with a related metric", "Recompute both metrics from the same records."),
    "population_shock": ("has moved together with other models", "Look for a shared feed or a change in applicants."),
    "masked_shift": ("has not made a move that was expected of it", "Find out what offset the expected movement."),
    "other": ("has become much more erratic", "Look for an unstable input or an intermittent job."),
    "normal_variation": ("looks normal", ""),
    "noisy_metric": ("has moved no more than it has before", "Consider a wider alert threshold for this series."),
    "small_sample": ("moved within the error of a small sample", "Look again when the volume is back to normal."),
    "seasonality": ("is following its seasonal pattern", "Consider an alert threshold that follows the season."),
    "recovery": ("is back after an excursion", "Confirm that the earlier excursion was looked into."),
    "definition_change": ("moved in line with an announced change of definition", "Reset the limits to the new level."),
    "planned_change": ("moved in line with a planned change", "Reset the limits to the new level."),
    "incomplete_evidence": ("cannot be judged yet", "Check that the metric is still reported, and supply its history."),
}


def write_finding(facts: Facts, judgement: Judgement) -> dict[str, Any]:
    headline, next_step = _READINGS[judgement.mechanism]
    if judgement.faint:
        next_step = "Look at the chart, and check again when more values have arrived."
    grounds = _grounds(facts, judgement)
    statements = list(
        dict.fromkeys([*_latest(facts), *sampling.sampling_error(facts), *grounds, *_further(facts, judgement)])
    )
    cited = [statement for statement in statements if statement.kind in facts.items]
    hypotheses = _hypotheses(facts, judgement)
    model, metric, segment = facts.key
    subject = f"{words.metric(metric)} of {model}" + ("" if segment == ALL else f" in segment {segment}")
    confidence = max(judgement.probability, 1 - judgement.probability)
    sure = judgement.obstacle or (confidence >= 0.7 and not judgement.faint)
    lead = f"The {subject} {headline}." if sure else f"On balance, the {subject} {headline}."
    return {
        "anomaly_detected": judgement.anomaly,
        "severity": judgement.severity,
        "anomaly_type": judgement.mechanism,
        "summary": " ".join([lead, *(statement.text for statement in grounds)]),
        "observations": [statement.text for statement in statements if statement.fields or judgement.obstacle],
        "possible_explanations": [
            f"{'Most likely' if not rank else 'Less likely'}: {MEANINGS[hypothesis['mechanism']]}."
            for rank, hypothesis in enumerate(hypotheses[:3])
            if hypothesis["status"] != "eliminated"
        ],
        "supporting_evidence": [
            {"evidence_id": facts.id_of(kind), "field": field, "value": facts[kind][field]}
            for kind, field in dict.fromkeys((s.kind, field) for s in cited for field in s.fields)
        ],
        "evidence_ids": list(dict.fromkeys(facts.id_of(statement.kind) for statement in cited)),
        "confidence_score": round(confidence, 2),
        "evidence_sufficiency": _sufficiency(facts, judgement, confidence),
        "unsupported_claim_risk": "low",
        "requires_human_review": bool(judgement.severity == "high" or judgement.obstacle or judgement.faint),
        "abstained": judgement.obstacle is not None,
        "abstention_reason": judgement.obstacle.text if judgement.obstacle else None,
        "hypotheses": hypotheses,
        "next_steps": [next_step] if next_step else [],
    }


def _latest(facts: Facts) -> list[Statement]:
    if not (snapshot := facts["metric_snapshot"]):
        return []
    text = f"The value {words.on(facts, snapshot['value_at'])} is {words.number(snapshot['value'])}."
    return [Statement(text, "metric_snapshot", ("value",))]


def _grounds(facts: Facts, judgement: Judgement) -> list[Statement]:
    """What the verdict rests on: the movement, then what makes it matter or not."""
    if judgement.obstacle:
        return [judgement.obstacle]
    if judgement.anomaly:
        signal = judgement.signals[0].signal
        habit = [d.statement for d in signal.doubts if d.mechanism == "noisy_metric" and d.weight > _WORTH_MENTIONING]
        context = [*sampling.moved_features(facts), *judgement.context]
        return [signal.statement, *habit, *context, *_announcements(facts, judgement), *_limit(facts)]
    reading = judgement.harmless[0]
    signals = [weighed.signal for weighed in judgement.signals]
    explained = [s for s in signals if s.probability > 0.3 and any(d.statement == reading.statement for d in s.doubts)]
    point = next(signal for signal in signals if signal.mechanism == "spike")
    movement = max(explained, key=lambda signal: (bool(signal.shift), signal.probability), default=point)
    shown = [] if reading.mechanism == "recovery" and explained else [movement.statement]
    doubtful = judgement.signals[0]
    against = [doubtful.signal.statement] if doubtful.probability > _WORTH_MENTIONING else []
    if (faint := judgement.faint) and faint.statement not in shown:
        against = [faint.statement]
    caveat = [Statement("That is too slight to confirm, and too large to rule out.", "historical_baseline")]
    if faint and reading.mechanism == "normal_variation":
        return list(dict.fromkeys([*shown, *against, *caveat]))
    return list(dict.fromkeys([*shown, reading.statement, *against]))


def _announcements(facts: Facts, judgement: Judgement) -> list[Statement]:
    signal = judgement.signals[0].signal
    if signal.shift is None or "release_notes" not in facts.items:
        return []
    nearest = [doubt.statement for doubt in signal.doubts if doubt.statement.kind == "release_notes"]
    return nearest[:1] or [Statement("No release note announces such a change.", "release_notes", ("notes_in_period",))]


def _limit(facts: Facts) -> list[Statement]:
    margin = facts["validation_rule"].get("margin_to_nearest_limit")
    if margin is None or margin >= 0:
        return []
    text = f"It is {words.number(-margin)} past the owner's limit."
    return [Statement(text, "validation_rule", ("margin_to_nearest_limit",))]


def _further(facts: Facts, judgement: Judgement) -> list[Statement]:
    """What else a reviewer should know, for the verdict or against it."""
    if judgement.obstacle:
        return []
    notable = (w.signal for w in judgement.signals if w.probability > _WORTH_MENTIONING)
    signals = [signal.statement for signal in notable if abs(signal.size) >= 1]
    readings = [doubt.statement for doubt in judgement.harmless if doubt.weight > 0.4]
    return [*signals, *readings, *_limit(facts)]


def _hypotheses(facts: Facts, judgement: Judgement) -> list[dict[str, Any]]:
    """The probability of an anomaly is shared among the signals, and the rest among the harmless readings."""
    if judgement.obstacle:
        kind = judgement.obstacle.kind
        cited = [facts.id_of(kind)] if kind in facts.items else []
        return [{"mechanism": "incomplete_evidence", "probability": 1.0, "status": "supported", "evidence_ids": cited}]
    harmful: dict[Mechanism, tuple[float, Statement]] = {}
    for rank, weighed in enumerate(judgement.signals):
        leads = judgement.anomaly and not rank
        mechanism = judgement.mechanism if leads else weighed.signal.mechanism
        harmful.setdefault(mechanism, ((4 if leads else 1) * weighed.probability + 1e-3, weighed.signal.statement))
    harmless = {doubt.mechanism: (doubt.weight**2 + 1e-6, doubt.statement) for doubt in judgement.harmless}
    ranked = []
    for group, share in ((harmful, judgement.probability), (harmless, 1 - judgement.probability)):
        total = sum(weight for weight, _ in group.values())
        ranked += [(share * weight / total, mechanism, statement) for mechanism, (weight, statement) in group.items()]
    ranked.sort(key=lambda entry: (entry[1] != judgement.mechanism, -entry[0]))
    second_faults = {w.signal.mechanism for w in judgement.signals if w.probability > _SURE and w.signal.shift is None}
    hypotheses = []
    for probability, mechanism, statement in ranked[:5]:
        status = "open" if probability >= 0.02 else "eliminated"
        if mechanism == judgement.mechanism or (judgement.anomaly and mechanism in second_faults):
            status = "verified" if probability >= _SURE else "supported"
        cited = [facts.id_of(statement.kind)]
        hypotheses.append(
            {"mechanism": mechanism, "probability": round(probability, 2), "status": status, "evidence_ids": cited}
        )
    return hypotheses


def _sufficiency(facts: Facts, judgement: Judgement, confidence: float) -> str:
    if judgement.obstacle:
        return "insufficient"
    explicable = judgement.anomaly and judgement.mechanism != "data_quality"
    unread = "data_quality" not in facts.items or (explicable and "release_notes" not in facts.items)
    if unread or facts["metric_snapshot"].get("points", _SHORT_HISTORY) < _SHORT_HISTORY:
        return "limited"
    return "strong" if confidence >= _SURE else "adequate"
