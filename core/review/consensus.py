"""How often reviewers overrule the agent, and how far they agree with it and with each other."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from casebench.core.domain.record import Opinion
from casebench.core.scoring.agreement import Agreement, agreement, share
from casebench.core.scoring.intervals import Estimate
from casebench.core.support.names import person


@dataclass(frozen=True)
class Overrides:
    """`overruled` is over the cases where both gave a verdict; `corrected` (rejected or revised), over all of them."""

    overruled: Estimate
    corrected: Estimate


@dataclass(frozen=True)
class Pair:
    """`second` is None for the agent. A `blind` pair compares verdicts given before the agent's was shown."""

    first: str
    second: str | None
    blind: bool
    agreement: Agreement


def overrides_by_disposition(opinions: Sequence[Opinion]) -> dict[str, Overrides]:
    """Each case counts once, by its last decision."""
    latest = {each.case_id: each for each in opinions}.values()
    return {name: _overrides(own) for name, own in _grouped(latest, lambda each: each.disposition).items()}


def overrides_by_reviewer(opinions: Sequence[Opinion]) -> dict[str, Overrides]:
    return {name: _overrides(list(own.values())) for name, own in _by_reviewer(opinions).items()}


def rater_pairs(opinions: Sequence[Opinion]) -> list[Pair]:
    """Every pair with a case in common. A verdict given after looking at the truth is no opinion, and is left out."""
    raters = _by_reviewer(each for each in opinions if not each.truth_revealed)
    pairs = []
    for name, own in raters.items():
        agent = [each.agent_verdict for each in own.values()]
        pairs += [Pair(name, None, blind, agreement(_verdicts(own.values(), blind), agent)) for blind in (False, True)]
    for first, second in combinations(raters, 2):
        shared = [case_id for case_id in raters[first] if case_id in raters[second]]
        for blind in (False, True) if shared else ():
            ours, theirs = (_verdicts((raters[name][case] for case in shared), blind) for name in (first, second))
            pairs.append(Pair(first, second, blind, agreement(ours, theirs)))
    return [pair for pair in pairs if pair.agreement.percent.n]


def _verdicts(opinions: Iterable[Opinion], blind: bool) -> list[bool | None]:
    return [each.blind_verdict if blind else each.anomaly for each in opinions]


def _overrides(opinions: Sequence[Opinion]) -> Overrides:
    comparable = [each for each in opinions if None not in (each.anomaly, each.agent_verdict)]
    return Overrides(
        share([each.anomaly != each.agent_verdict for each in comparable]),
        share([each.action in ("reject", "revise") for each in opinions]),
    )


def _by_reviewer(opinions: Iterable[Opinion]) -> dict[str, dict[str, Opinion]]:
    """Under the name as it was last spelled, each reviewer's last word on each case."""
    people = _grouped(opinions, lambda each: person(each.reviewer))
    return {own[-1].reviewer: {each.case_id: each for each in own} for own in people.values()}


def _grouped(opinions: Iterable[Opinion], key: Callable[[Opinion], str]) -> dict[str, list[Opinion]]:
    groups = defaultdict(list)
    for each in opinions:
        groups[key(each) or ""].append(each)
    return dict(sorted(groups.items()))
