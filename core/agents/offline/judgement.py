"""The decision policy: weigh every signal against its harmless readings. Both architectures use this one."""

import math
from dataclasses import dataclass, replace

from casebench.core.agents.offline import announcements, comparisons, movements, quality, sampling
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.signals import Doubt, Signal, Statement
from casebench.data.mechanisms import Mechanism, Severity

UNSEEN, UNSEEN_POINTS = 0.015, 0.5
"""The chance of an anomaly too small for any signal to show: the first, plus the second over the baseline's points."""
SECOND_SIGNAL = 0.5
"""Signals draw on the same points, so the next strongest counts only this much."""
OVERSEEN = 0.02
"""The chance that even the plainest signal has a harmless reason that is not on record."""
UNREAD_NOTES = 0.25
"""The share of real movements that release notes would explain, for when they could not be read."""
UNREAD_COMPARISONS = 0.12
"""The share of calm series that hide a failing segment or a contradiction, for when those could not be read."""
WORTH_A_LOOK = 0.06
MEDIUM_SIZE, HIGH_SIZE, HIGH_SIZE_PAST_LIMIT = 3.5, 10.0, 5.0
"""In standard deviations."""


@dataclass(frozen=True)
class Weighed:
    """A signal, and the probability of an anomaly that is left of it after its doubts."""

    signal: Signal
    probability: float


@dataclass(frozen=True)
class Judgement:
    """`signals` and `harmless` are ranked. With an `obstacle` there is no verdict."""

    probability: float
    signals: tuple[Weighed, ...] = ()
    harmless: tuple[Doubt, ...] = ()
    mechanism: Mechanism = "incomplete_evidence"
    severity: Severity = "none"
    context: tuple[Statement, ...] = ()
    obstacle: Statement | None = None

    @property
    def anomaly(self) -> bool:
        return self.obstacle is None and self.probability > 0.5

    @property
    def faint(self) -> Signal | None:
        """In a dismissal, a movement too slight to confirm that nothing explains either. It is worth a second look."""
        slight = (w.signal for w in self.signals if w.signal.probability < 0.5 and w.probability > WORTH_A_LOOK)
        return None if self.anomaly else next(slight, None)


def judge(facts: Facts) -> Judgement:
    if obstacle := sampling.insufficient_window(facts) or quality.obstacle(facts):
        return Judgement(0.5, obstacle=obstacle)
    if not facts["historical_baseline"]:
        return Judgement(0.5, obstacle=Statement("No baseline was available to compare with.", "historical_baseline"))
    ranked = sorted((_weigh(facts, signal) for signal in _signals(facts)), key=lambda w: -w.probability)
    unseen = UNSEEN + UNSEEN_POINTS / facts["historical_baseline"]["baseline_points"]
    seen = 1 - (1 - ranked[0].probability) * (1 - SECOND_SIGNAL * ranked[1].probability)
    probability = unseen + (1 - unseen - OVERSEEN) * seen
    if "segment_comparison" not in facts.items:
        probability += (1 - probability) * UNREAD_COMPARISONS
    harmless = _harmless(facts, ranked)
    if probability <= 0.5:
        return Judgement(probability, tuple(ranked), harmless, harmless[0].mechanism)
    lead, mechanism, context = _leading(facts, ranked)
    ranked.sort(key=lambda weighed: weighed is not lead)
    return Judgement(probability, tuple(ranked), harmless, mechanism, _severity(facts, ranked), context)


def _signals(facts: Facts) -> list[Signal]:
    """Only for a case that has a baseline."""
    held = movements.held_move(facts)
    found = [
        held,
        movements.latest_point(facts, within_move=_left(held) > 0.5),
        movements.wider_scatter(facts),
        movements.absent_season(facts),
        quality.missing_inputs(facts),
        quality.stuck_value(facts),
        comparisons.failing_segment(facts),
        comparisons.contradiction(facts),
        announcements.absent_change(facts),
    ]
    signals = [_with_announcement(facts, signal) for signal in found if signal]
    return sampling.allowing_for_materiality(facts, _sharing_explanations(signals))


def _with_announcement(facts: Facts, signal: Signal) -> Signal:
    doubt = announcements.explanation(facts, signal.shift) if signal.shift else None
    return replace(signal, doubts=(*signal.doubts, doubt)) if doubt else signal


def _sharing_explanations(signals: list[Signal]) -> list[Signal]:
    """One announced change shows in several places: it moves the total as well as its segment, and it parts a metric
    from its relatives. What explains it in one place explains it in the others."""
    explained = [
        (signal, replace(doubt, weight=doubt.weight * signal.probability))
        for signal in signals
        for doubt in signal.doubts
        if doubt.statement.kind == "release_notes"
    ]
    source, best = max(explained, key=lambda pair: pair[1].weight, default=(None, None))
    if source is None or best is None:
        return signals
    echoes = {"metric_contradiction", "masked_shift"}
    if source.mechanism == "segment_failure":
        echoes |= {"level_shift", "gradual_drift", "spike"}
    return [
        replace(s, doubts=(*s.doubts, best)) if s.mechanism in echoes and _could_echo(s, source) else s for s in signals
    ]


def _could_echo(signal: Signal, source: Signal) -> bool:
    if signal.shift is None or source.shift is None:
        return True
    return 0 < signal.shift.change / (source.shift.change or 1) < 0.8


def _left(signal: Signal) -> float:
    return math.prod((1 - doubt.weight for doubt in signal.doubts), start=signal.probability)


def _weigh(facts: Facts, signal: Signal) -> Weighed:
    unread = UNREAD_NOTES if signal.shift and "release_notes" not in facts.items else 0.0
    return Weighed(signal, _left(signal) * (1 - unread))


def _harmless(facts: Facts, ranked: list[Weighed]) -> tuple[Doubt, ...]:
    """Each harmless reading, weighted by how much of a movement it accounts for."""
    base = facts["historical_baseline"]
    calm = Statement("That is within its usual variation.", "historical_baseline")
    sample = movements.small_sample(facts)
    readings = [sample, movements.expected_season(facts), movements.past_excursion(facts)]
    for weighed in ranked:
        signal = weighed.signal
        stands_out = max(signal.probability, 0.6 if signal.mechanism == "spike" and abs(base["latest_z"]) > 3 else 0)
        for doubt in signal.doubts:
            # Precedents also exist for a move that a season or an announcement explains; those say more.
            generic = 0.7 if doubt.mechanism == "noisy_metric" else 1.0
            of_point = (signal.mechanism, doubt.mechanism) == ("spike", "noisy_metric")
            told = sample if sample and of_point and movements.record_but_for_sample(facts) else doubt
            readings.append(replace(told, weight=doubt.weight * stands_out * generic))
    best: dict[Mechanism, Doubt] = {}
    for reading in sorted(filter(None, [*readings, Doubt("normal_variation", 0.35, calm)]), key=lambda d: -d.weight):
        best.setdefault(reading.mechanism, reading)
    return tuple(best.values())


def _leading(facts: Facts, ranked: list[Weighed]) -> tuple[Weighed, Mechanism, tuple[Statement, ...]]:
    """Of the signals that hold, the one that says most about the cause, and what else bears on it."""
    holding = {weighed.signal.mechanism: weighed for weighed in reversed(ranked) if weighed.probability > 0.5}
    most_telling = ("data_quality", "segment_failure", "level_shift", "gradual_drift")
    lead = next((holding[mechanism] for mechanism in most_telling if mechanism in holding), ranked[0])
    signal = lead.signal
    if signal.shift is None or signal.mechanism == "segment_failure":
        return lead, signal.mechanism, ()
    incident = announcements.reported_incident(facts, signal.shift)
    context = (incident,) if incident else ()
    if peers := comparisons.peers_moved(facts, signal.size):
        return lead, "population_shock", (peers, *context)
    if alone := comparisons.moved_alone(facts, signal.size):
        return lead, "segment_failure", (alone, *context)
    if "metric_contradiction" in holding:
        return lead, "metric_contradiction", (holding["metric_contradiction"].signal.statement, *context)
    season = movements.expected_season(facts)
    if season and season.weight > 0.5 and facts["seasonality"]["seasonal_change_z"] * signal.size < 0:
        return lead, "masked_shift", (season.statement, *context)
    return lead, signal.mechanism, context


def _severity(facts: Facts, ranked: list[Weighed]) -> Severity:
    signal = max((w.signal for w in ranked if w.probability > 0.5 or w is ranked[0]), key=lambda s: abs(s.size))
    rule, size = facts["validation_rule"], abs(signal.size)
    better = {"higher": 1, "lower": -1}.get(rule.get("better", ""), 0)
    if signal.shift and better * signal.size > 0:
        return "medium" if size >= HIGH_SIZE else "low"
    past_limit = (rule.get("margin_to_nearest_limit") or 0) < 0
    # On a spiky series, many standard deviations may be only a little more than it has done before.
    habitual = any(doubt.mechanism == "noisy_metric" and doubt.weight > 0.25 for doubt in signal.doubts)
    if size >= HIGH_SIZE_PAST_LIMIT if past_limit else size >= HIGH_SIZE and not habitual:
        return "high"
    return "medium" if size >= MEDIUM_SIZE or past_limit else "low"
