"""From a judgement to a finding that a person can read and check."""

from typing import Any

from casebench.core.agents.offline import advice, located, sampling, sentences, words
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.judgement import BASIS, Judgement
from casebench.core.agents.offline.signals import Doubt, Statement
from casebench.data.mechanisms import MEANINGS, Mechanism

_WORTH_MENTIONING = 0.15
_FAIRLY_SURE, _SURE = 0.7, 0.9
_BACK_WITHIN_Z, _BACK_FROM_SHARE = 2.0, 2 / 3
_HEADLINES: dict[Mechanism, str] = {
    "data_quality": "rests on faulty data",
    "segment_failure": "has moved in one of its segments",
    "metric_contradiction": "disagrees with a related metric",
    "masked_shift": "has not made a move that was expected of it",
    "other": "has become much more erratic",
    "normal_variation": "looks normal",
    "noisy_metric": "is doing what it has done before",
    "small_sample": "moved within the error of a small sample",
    "seasonality": "is following its seasonal pattern",
    "recovery": "is back after an excursion",
    "definition_change": "moved in line with an announced change of definition",
    "planned_change": "moved in line with a planned change",
    "mix_shift": "moved with a change in its mix of records",
    "incomplete_evidence": "cannot be judged yet",
}
"""A summary of any other mechanism begins with the movement itself."""
_EXPLAINED: tuple[Mechanism, ...] = ("planned_change", "definition_change", "mix_shift")
_OWN: tuple[Mechanism, ...] = ("level_shift", "gradual_drift", "spike")
_NO_NOTE = Statement("No release note fits it in time and scope.", "release_notes", ("notes_in_period",))
_MAY_BE_NOISE = Statement("It may still be noise.", "historical_baseline")
_UNSETTLED = Statement("On this series that may be noise, but it cannot be ruled out.", "historical_baseline")


def write_finding(facts: Facts, judgement: Judgement) -> dict[str, Any]:
    moved = bool(judgement.anomaly or judgement.obstacle or judgement.mechanism in _EXPLAINED)
    where = located.statements(facts, moved=moved) if moved or judgement.faint or located.carries_it(facts) else []
    grounds = list(dict.fromkeys(_in_order(_grounds(facts, judgement), where, judgement.mechanism)))
    location = located.location(facts)
    statements = list(dict.fromkeys([*grounds, *_further(facts, judgement)]))
    sources = dict.fromkeys(source for statement in statements for source in statement.sources)
    weighed = () if judgement.obstacle else BASIS
    kinds = dict.fromkeys([*(statement.kind for statement in statements), *(kind for kind, _ in sources), *weighed])
    hypotheses, next_step = _hypotheses(facts, judgement), advice.next_step(facts, judgement)
    confidence = max(judgement.probability, 1 - judgement.probability)
    unsettled = judgement.note_fits or judgement.wants_a_look
    return {
        "anomaly_detected": judgement.anomaly,
        "severity": judgement.severity,
        "anomaly_type": judgement.mechanism,
        "summary": " ".join([*_opened(facts, judgement, grounds), next_step]),
        "observations": [statement.text for statement in statements if statement.fields or judgement.obstacle],
        "possible_explanations": [
            f"{'Most likely' if not rank else 'Less likely'}: {MEANINGS[hypothesis['mechanism']]}."
            for rank, hypothesis in enumerate(hypotheses[:3])
            if hypothesis["status"] != "eliminated"
        ],
        "supporting_evidence": [
            {"evidence_id": facts.id_of(kind), "field": field, "value": facts[kind][field]} for kind, field in sources
        ],
        "evidence_ids": [facts.id_of(kind) for kind in kinds if kind in facts.items],
        "confidence_score": round(confidence, 2),
        "evidence_sufficiency": _sufficiency(facts, judgement, confidence),
        "unsupported_claim_risk": "low",
        "requires_human_review": bool(judgement.severity == "high" or judgement.obstacle or unsettled),
        "abstained": judgement.obstacle is not None,
        "abstention_reason": judgement.obstacle.text if judgement.obstacle else None,
        "hypotheses": hypotheses,
        "next_steps": [next_step],
    } | ({} if location is None else {"location": location if where else []})


def _in_order(grounds: list[Statement], where: list[Statement], mechanism: Mechanism) -> list[Statement]:
    """Where it lies comes straight after what moved, or after the words that call the total's value usual."""
    place = 0 if grounds[0] in where else 2 if mechanism == "normal_variation" else 1
    return [*grounds[:place], *where, *grounds[place:]]


def _opened(facts: Facts, judgement: Judgement, grounds: list[Statement]) -> list[str]:
    """The first sentence names the series, and gives the answer."""
    subject, texts = words.subject(facts), [statement.text for statement in grounds]
    if judgement.faint or (judgement.anomaly and judgement.signals[0].signal.mechanism in _OWN):
        first, *rest = texts
        return [f"The {subject}{first.removeprefix('It')}", *rest]
    headline = _HEADLINES[judgement.signals[0].signal.mechanism if judgement.anomaly else judgement.mechanism]
    if judgement.anomaly and judgement.signals[0].signal.statement.kind in facts.asked("location"):
        headline = "has moved in part of its records"
    if judgement.mechanism == "normal_variation" and any(each.kind in facts.asked("location") for each in grounds):
        headline = "is within its usual range in total, though part of its records moved"
    if judgement.mechanism == "recovery" and _still_away(facts):
        headline = "has come part of the way back from an excursion"
    return [f"The {subject} {headline}.", *texts]


def _still_away(facts: Facts) -> bool:
    if not (recovery := facts["recovery"]).get("periods_back"):
        return False
    return bool(abs(recovery["remaining_z"]) > _BACK_WITHIN_Z or recovery["share_returned"] < _BACK_FROM_SHARE)


def _grounds(facts: Facts, judgement: Judgement) -> list[Statement]:
    """What the verdict rests on: the movement, then what makes it matter or not."""
    if judgement.obstacle:
        return [judgement.obstacle]
    if judgement.anomaly:
        return _of_anomaly(facts, judgement)
    reading, latest, remembered = judgement.harmless[0], sentences.latest_value(facts), sentences.decisions(facts)
    if faint := judgement.faint:
        own = any(doubt.statement == reading.statement for doubt in faint.doubts)
        beside_the_point = reading.mechanism == "normal_variation" or (reading.mechanism == "recovery" and not own)
        explanation = [] if beside_the_point else [reading.statement]
        shown = [faint.statement] if faint.mechanism in _OWN else [latest, faint.statement]
        return [*shown, *sentences.limit(facts), *explanation, *remembered, _UNSETTLED]
    signals = [weighed.signal for weighed in judgement.signals if weighed.signal.probability > 0.3]
    explained = [signal for signal in signals if any(d.statement == reading.statement for d in signal.doubts)]
    movement = max(explained, key=lambda signal: (bool(signal.shift), signal.probability), default=None)
    if reading.mechanism == "recovery":
        return [reading.statement, latest, *sentences.limit(facts)]
    said = [movement.statement if movement else latest, reading.statement, *sentences.limit(facts)]
    return [*said, *remembered, *sentences.short_history(facts)]


def _of_anomaly(facts: Facts, judgement: Judgement) -> list[Statement]:
    lead, *others = judgement.signals
    signal, said = lead.signal, [lead.signal.statement]
    on_top = any(other.signal.mechanism == "spike" and other.probability > 0.5 for other in others)
    if signal.mechanism == "spike":
        said += sentences.excursion(facts)
    elif signal.shift is None or (on_top and signal.mechanism == "level_shift"):
        said.append(sentences.latest_value(facts))
    own = signal.shift if signal.mechanism in _OWN else None
    said += [*sentences.limit(facts, own.change if own else 0.0), *sampling.how_to_read(facts), *judgement.context]
    said += [*sampling.missed_classes(facts), *sampling.moved_features(facts)]
    said += [doubt.statement for doubt in signal.doubts if doubt.mechanism == "noisy_metric"]
    said += [*sentences.decisions(facts), *_announcements(facts, judgement)]
    return said + (sentences.short_history(facts) or [_MAY_BE_NOISE] * (judgement.probability < _FAIRLY_SURE))


def _announcements(facts: Facts, judgement: Judgement) -> list[Statement]:
    signal = judgement.signals[0].signal
    if signal.shift is None or "release_notes" not in facts.items:
        return []
    declared = [doubt.statement for doubt in signal.doubts if doubt.statement.kind == "release_notes"][:1]
    return [*declared, *filter(None, [judgement.note])] or [_NO_NOTE]


def _further(facts: Facts, judgement: Judgement) -> list[Statement]:
    """What else a reviewer should know, for the verdict or against it."""
    if judgement.obstacle:
        return []
    notable = (w.signal for w in judgement.signals if w.probability > _WORTH_MENTIONING)
    signals = [signal.statement for signal in notable if abs(signal.size) >= 1]
    readings = [said for doubt in judgement.harmless if doubt.weight > 0.4 for said in _in_context(judgement, doubt)]
    latest = [sentences.latest_value(facts), *sentences.distance(facts), *sampling.sampling_error(facts)]
    return [*latest, *signals, *readings, *sentences.decisions(facts)]


def _in_context(judgement: Judgement, doubt: Doubt) -> list[Statement]:
    """A precedent says "this far", which means nothing without the movement that it is a precedent for."""
    doubted = (w.signal for w in judgement.signals if any(d.statement == doubt.statement for d in w.signal.doubts))
    return [*(signal.statement for signal in doubted if doubt.mechanism == "noisy_metric"), doubt.statement]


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
    if unread or sentences.short_history(facts):
        return "limited"
    return "strong" if confidence >= _SURE else "adequate"
