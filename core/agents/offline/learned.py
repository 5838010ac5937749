"""Whether the series' own movement is real: by the fitted model, by what moved with it, and by people's decisions."""

from dataclasses import replace
from functools import lru_cache

from casebench.core.agents.offline import comparisons, movements, sampling, sentences
from casebench.core.agents.offline.facts import Facts
from casebench.core.agents.offline.features import features
from casebench.core.agents.offline.model import Trees
from casebench.core.agents.offline.signals import Doubt, Signal, Statement, beyond, odds_times

COUNT_EVEN_AT = 3.9
"""For small counts, as a normal deviation. Among thousands of periods, a few reach 3 by chance."""
UNPRECEDENTED = 0.75
"""The least probability of a plain move that is far larger than any before it."""
WITH_PEERS, WITH_METRICS = 6.0, 6.0
"""The odds are so many times higher when most other models, or many of the model's other metrics, moved with it."""
WITH_THE_WHOLE = 0.85
"""The least probability of a segment's movement that the whole population clearly shares."""
ELSEWHERE = 2.0
"""The largest factor by which decisions on other series change the odds."""
AFTER_ONE_DISMISSAL = 0.2
"""One dismissal may be a mistake, so it takes no case from people at the default threshold."""
_PLAIN, _BRIEF, _HABIT, _ERRATIC = 3.0, 2, 5, 2.0
_OF_THE_SERIES = ("metric_snapshot", "data_quality", "historical_baseline", "unusualness", "seasonality")
_USUALLY_NOISE = Statement("On a series like this one, that is usually noise.", "unusualness", ("over_median_peak",))


def own_signals(facts: Facts, trees: Trees) -> list[Signal]:
    """The description that fits best comes first, and has the learned probability. No other has more."""
    real, lead, held, latest, scatter = _by_itself(facts.only(*_OF_THE_SERIES), trees)
    real = _remembering(facts, _in_company(facts, lead, real))
    if real > 0.5 and lead is latest and scatter and facts["historical_baseline"]["latest_earlier_as_large"] >= _HABIT:
        # The model has seen something, and it is not a value that is so common.
        lead = scatter if scatter.size >= _ERRATIC else lead
    others = (signal for signal in (held, latest, scatter) if signal and signal is not lead)
    return [_given(facts, lead, real), *(_at_most(signal, real) for signal in others)]


@lru_cache(maxsize=4)
def _by_itself(facts: Facts, trees: Trees) -> tuple[float, Signal, Signal, Signal, Signal | None]:
    """The probability, the best description, and all three. It is kept, since later turns add nothing to it."""
    base, held = facts["historical_baseline"], movements.held_move(facts)
    score, point = abs(base["move_score_z"]), abs(base["latest_allowing_for_sample_z"])
    lasting = held.left > 0.5 or base["move_held_throughout"] or score >= point
    holds = lasting and base["move_periods"] > _BRIEF and _without_precedents(held).left > 0.5
    latest, scatter = movements.latest_point(facts, within_move=holds), movements.wider_scatter(facts)
    lead = held if holds or point < min(score, _PLAIN) else latest
    lead = scatter if scatter and scatter.left > max(0.5, lead.left) else lead
    return _by_model(facts, lead, trees), lead, held, latest, scatter


def _by_model(facts: Facts, lead: Signal, trees: Trees) -> float:
    """Within bounds for what its training data holds too little of."""
    base = facts["historical_baseline"]
    if movements.on_its_trend(base):
        return 0.0
    real = trees.probability(features(facts))
    if movements.far_beyond_precedent(facts) or sampling.leaves_a_constant(facts):
        real = max(real, UNPRECEDENTED)
    if lead.mechanism == "other" or movements.cancels_season(facts, lead.size):
        real = max(real, lead.left)
    if "latest_as_count_z" not in base:
        return real
    return min(real, beyond(max(abs(base["latest_as_count_z"]), abs(base["move_as_count_z"])), COUNT_EVEN_AT, 2.4))


def _in_company(facts: Facts, lead: Signal, real: float) -> float:
    """Other series are witnesses to a movement, and cannot make one of a series that is calm."""
    if comparisons.peers_moved(facts):
        real = odds_times(real, WITH_PEERS ** min(lead.probability * 4, 1.0))
    real = odds_times(real, WITH_METRICS ** (comparisons.metrics_moved(facts) * min(lead.probability * 4, 1.0)))
    return max(real, WITH_THE_WHOLE) if lead.shift and comparisons.whole_moved(facts, lead.shift) else real


def _remembering(facts: Facts, real: float) -> float:
    """Only decisions on like movements count. So it does not matter that people mostly decide the larger ones."""
    if not (earlier := facts["earlier_decisions"]):
        return real
    confirmed, dismissed = earlier["elsewhere_confirmed"], earlier["elsewhere_dismissed"]
    if confirmed or dismissed > 1:
        real = odds_times(real, ELSEWHERE ** ((confirmed - dismissed) / (confirmed + dismissed + 2)))
    least = min(real, AFTER_ONE_DISMISSAL)
    confirmed, dismissed = earlier["weight_confirmed"], earlier["weight_dismissed"]
    # Decisions that agree count for more than their number: three outweigh any opinion of the model's.
    weight = confirmed + dismissed
    learned = (real + weight * confirmed) / (1 + weight**2)
    learned = learned if earlier["near_a_confirmed"] else min(learned, real)
    return learned if earlier["alike_dismissed"] > 1 else max(learned, least)


def _given(facts: Facts, lead: Signal, real: float) -> Signal:
    """What the model does not believe of a movement that stands out is put down to noise."""
    shown = max(real, lead.probability, 1e-9)
    noise = Doubt("normal_variation", 1 - real / shown, _USUALLY_NOISE)
    if lead.shift and sentences.has_precedents(facts, prefix := "latest" if lead.mechanism == "spike" else "move"):
        noise = Doubt("noisy_metric", noise.weight, sentences.precedents(facts, prefix))
    return replace(lead, probability=shown, doubts=(noise, *_without_precedents(lead).doubts))


def _at_most(signal: Signal, real: float) -> Signal:
    return replace(signal, probability=signal.probability * real / signal.left) if signal.left > real else signal


def _without_precedents(signal: Signal) -> Signal:
    return replace(signal, doubts=tuple(doubt for doubt in signal.doubts if doubt.mechanism != "noisy_metric"))
