"""The decision policy: weigh every signal against its harmless readings. Both architectures use this one."""

from dataclasses import dataclass, replace

from casebench.core.agents.offline import announcements, comparisons, learned, located, movements, quality, sampling
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.model import Trees
from casebench.core.agents.offline.signals import Doubt, Signal, Statement
from casebench.data.mechanisms import Mechanism, Severity

UNSEEN, UNSEEN_POINTS = 0.018, 0.3
"""The chance of an anomaly too small for any signal to show: the first, plus the second over the baseline's points."""
SECOND_SIGNAL = 0.5
"""Signals draw on the same points, so the next strongest counts only this much."""
OVERSEEN = 0.02
"""The chance that even the plainest signal has a harmless reason that is not on record."""
UNREAD_NOTES = 0.25
"""The share of real movements that release notes would explain, for when they could not be read."""
UNREAD_COMPARISONS = 0.12
"""The share of calm series that hide a failing segment or a contradiction, for when those could not be read."""
WORTH_A_LOOK, ELSEWHERE_WORTH_A_LOOK = 0.15, 0.06
SURE_FROM_POINTS = 16
"""With a shorter history, every verdict is drawn towards even odds."""
STANDS_OUT, MEDIUM_SIZE, HIGH_SIZE, HIGH_SIZE_PAST_LIMIT = 3.0, 3.5, 10.0, 5.0
"""In standard deviations."""
COLLAPSE = 0.75
ANNOUNCED = ("planned_change", "definition_change")
BASIS = ("historical_baseline", "unusualness")
"""The evidence that every verdict rests on, whether or not a sentence speaks of it."""


@dataclass(frozen=True)
class Weighed:
    """A signal, and the probability of an anomaly that is left of it after its doubts."""

    signal: Signal
    probability: float

    @property
    def own(self) -> bool:
        """Whether it lies in the series' own values."""
        return self.signal.mechanism in ("level_shift", "gradual_drift", "spike", "other")

    @property
    def worth_a_look(self) -> bool:
        """What is left of an announced change is doubt about the note, which shows in the confidence."""
        if any(doubt.mechanism == "mix_shift" for doubt in self.signal.doubts):
            return False
        announced = any(d.mechanism in ANNOUNCED and d.weight > 0.5 for d in self.signal.doubts)
        return self.probability > (WORTH_A_LOOK if self.own or announced else ELSEWHERE_WORTH_A_LOOK)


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
    note: Statement | None = None
    note_fits: bool = False
    """In time and scope. Whether it explains the anomaly, only a person can tell."""

    @property
    def anomaly(self) -> bool:
        return self.obstacle is None and self.probability > 0.5

    @property
    def faint(self) -> Signal | None:
        """In a dismissal, a movement too slight to confirm that nothing explains either."""
        slight = (w.signal for w in self.signals if w.worth_a_look)
        return None if self.anomaly else next(slight, None)

    @property
    def wants_a_look(self) -> bool:
        """The confidence speaks for the series' own movement. What shows faintly elsewhere would go unseen."""
        return not self.anomaly and any(w.worth_a_look and not w.own for w in self.signals)


def judge(facts: Facts, trees: Trees) -> Judgement:
    if obstacle := sampling.insufficient_window(facts) or quality.obstacle(facts):
        return Judgement(0.5, obstacle=obstacle)
    for kind in BASIS:
        if not facts[kind]:
            return Judgement(0.5, obstacle=Statement("No baseline was available to compare with.", kind))
    ranked = sorted((_weigh(facts, signal) for signal in _signals(facts, trees)), key=lambda w: -w.probability)
    probability, harmless = _probability(facts, ranked), _harmless(facts, ranked)
    if probability <= 0.5:
        return Judgement(probability, tuple(ranked), harmless, harmless[0].mechanism)
    lead, mechanism, context = _leading(facts, ranked)
    ranked.sort(key=lambda weighed: weighed is not lead)
    if lead.signal.statement.kind in facts.asked("location"):
        note, fits = located.note_on(facts, lead.signal) or (None, False)
    else:
        note, fits = (lead.signal.shift and announcements.unverified(facts, lead.signal.shift)) or (None, False)
    return Judgement(
        probability, tuple(ranked), harmless, mechanism, _severity(facts, ranked), context, None, note, fits
    )


def _probability(facts: Facts, ranked: list[Weighed]) -> float:
    """The signals in the series' own values describe one movement, so only the strongest of them counts."""
    rivals = (w for w in ranked[1:] if not (w.own and ranked[0].own))
    seen = 1 - (1 - ranked[0].probability) * (1 - SECOND_SIGNAL * next((w.probability for w in rivals), 0.0))
    unseen = UNSEEN + UNSEEN_POINTS / facts["historical_baseline"]["baseline_points"]
    probability = unseen + (1 - unseen - OVERSEEN) * seen
    if "segment_comparison" not in facts.items:
        probability += (1 - probability) * UNREAD_COMPARISONS
    points = facts["metric_snapshot"].get("points", SURE_FROM_POINTS)
    return float(0.5 + (probability - 0.5) * min((points - 4) / (SURE_FROM_POINTS - 4), 1.0))


def _signals(facts: Facts, trees: Trees) -> list[Signal]:
    """Only for a case that has a baseline."""
    found = [
        *learned.own_signals(facts, trees),
        movements.absent_season(facts),
        quality.missing_inputs(facts),
        quality.stuck_value(facts),
        comparisons.failing_segment(facts),
        comparisons.contradiction(facts),
        announcements.absent_change(facts),
    ]
    signals = [_with_announcement(facts, signal) for signal in found if signal]
    return sampling.allowing_for_materiality(facts, located.with_slices(facts, _sharing_explanations(signals)))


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


def _weigh(facts: Facts, signal: Signal) -> Weighed:
    unread = UNREAD_NOTES if signal.shift and "release_notes" not in facts.items else 0.0
    return Weighed(signal, signal.left * (1 - unread))


def _harmless(facts: Facts, ranked: list[Weighed]) -> tuple[Doubt, ...]:
    """Each harmless reading, weighted by how much of a movement it accounts for."""
    base = facts["historical_baseline"]
    calm = Statement("That is within its usual variation.", "historical_baseline")
    sample = movements.small_sample(facts)
    if sample and movements.record_but_for_sample(facts):
        sample = replace(sample, weight=max(sample.weight, 0.5))
    readings = [sample, movements.expected_season(facts), movements.past_excursion(facts)]
    for weighed in ranked:
        signal = weighed.signal
        stands_out = max(
            signal.probability, 0.6 if signal.mechanism == "spike" and abs(base["latest_z"]) > STANDS_OUT else 0
        )
        for doubt in signal.doubts:
            # Precedents also exist for a move that a season or an announcement explains; those say more.
            generic = 0.7 if doubt.mechanism in ("noisy_metric", "normal_variation") else 1.0
            of_point = signal.mechanism == "spike" and generic < 1
            told = sample if sample and of_point and movements.record_but_for_sample(facts) else doubt
            readings.append(replace(told, weight=doubt.weight * stands_out * generic))
    if abs(base["latest_allowing_for_sample_z"]) > STANDS_OUT:
        readings = [reading for reading in readings if reading and reading.mechanism != "recovery"]
    best: dict[Mechanism, Doubt] = {}
    for reading in sorted(filter(None, [*readings, Doubt("normal_variation", 0.35, calm)]), key=lambda d: -d.weight):
        best.setdefault(reading.mechanism, reading)
    return tuple(best.values())


def _leading(facts: Facts, ranked: list[Weighed]) -> tuple[Weighed, Mechanism, tuple[Statement, ...]]:
    """Of the signals that hold, the one that says most about the cause, and what else bears on it."""
    holding = {weighed.signal.mechanism: weighed for weighed in reversed(ranked) if weighed.probability > 0.5}
    shared = comparisons.segments_moved(facts)
    own: tuple[Mechanism, ...] = ("level_shift", "gradual_drift")
    most_telling = (*own, "spike", "segment_failure") if shared else ("segment_failure", *own)
    lead = next((holding[each] for each in ("data_quality", *most_telling) if each in holding), ranked[0])
    signal = lead.signal
    if signal.shift is None or signal.mechanism == "segment_failure":
        return lead, signal.mechanism, ()
    where = shared or comparisons.whole_moved(facts, signal.shift)
    context = (where,) if where else ()
    if peers := comparisons.peers_moved(facts):
        return lead, "population_shock", (*context, peers)
    if alone := comparisons.moved_alone(facts, signal.size):
        return lead, "segment_failure", (alone,)
    if "metric_contradiction" in holding:
        return lead, "metric_contradiction", (*context, holding["metric_contradiction"].signal.statement)
    if (season := movements.expected_season(facts)) and movements.cancels_season(facts, signal.size):
        return lead, "masked_shift", (*context, season.statement)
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
    known = facts["metric_snapshot"].get("points", SURE_FROM_POINTS) >= quality.SHORT_HISTORY
    if known and (
        size >= HIGH_SIZE_PAST_LIMIT if past_limit or _collapsed(facts) else size >= HIGH_SIZE and not habitual
    ):
        return "high"
    return "medium" if size >= MEDIUM_SIZE or past_limit else "low"


def _collapsed(facts: Facts) -> bool:
    """Most of a level is gone, and not just for a moment."""
    base = facts["historical_baseline"]
    lost = -base["latest_change"] / base["expected_value"] if base["expected_value"] > 0 else 0.0
    return bool(COLLAPSE <= lost <= 1 and base["move_change"] < 0 and abs(base["move_score_z"]) > 2 * STANDS_OUT)
