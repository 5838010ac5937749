"""People's decisions on a dataset, as evidence for its later cases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.series import SeriesKey, named
from casebench.data.wording import shortened
from casebench.evidence.analysis.likeness import AS_LARGE, Movement, movement_in, nearness, reach, smallest_standing
from casebench.evidence.items import Evidence, EvidenceItem, Values, evidence_id
from casebench.evidence.kinds.earlier_decisions import KIND

HumanVerdict = Literal["confirmed", "dismissed", "explained"]
"""An explained movement was real and harmless for a reason of its own, so it says nothing of the next."""
_LISTED_OWN, _LISTED_ELSEWHERE = 6, 2
_NEIGHBOURS, _LEAST_LIKENESS, _ANY_LIKENESS = 10, 0.2, 0.02
_NOTE_CHARACTERS = 300


@dataclass(frozen=True)
class DecidedCase:
    case_id: str
    key: SeriesKey
    as_of: int
    incidents: frozenset[str]
    """The one that it was placed in, and the one that people have put it in."""
    verdict: HumanVerdict
    note: str
    movement: Movement


class _Match(NamedTuple):
    decided: DecidedCase
    likeness: float
    multiple: float | None = None
    """None on another series."""


class Memory:
    def __init__(self, decided: Sequence[DecidedCase]) -> None:
        self._by_series: dict[SeriesKey, list[DecidedCase]] = defaultdict(list)
        for each in decided:
            self._by_series[each.key].append(each)
        self._profiled = [
            e for e in decided if e.movement.profile and e.movement.stands_out and e.verdict != "explained"
        ]
        self._profiles = np.array([each.movement.profile for each in self._profiled])
        self._times = np.array([each.as_of for each in self._profiled])

    def item_for(self, case: Case, incidents: frozenset[str], evidence: Evidence) -> EvidenceItem | None:
        """From the decisions on earlier cases of other incidents alone. None if none of them bears on the case."""
        if (now := movement_in(evidence)) is None:
            return None
        earlier = [e for e in self._by_series.get(case.key, ()) if e.as_of < case.as_of and not e.incidents & incidents]
        matches = _on_series(earlier, now)
        own, elsewhere = _one_each(matches), _one_each(self._alike(case, incidents, now))
        if not (own or elsewhere):
            return None
        source = KIND.source.format_map(case.key._asdict())
        values, at = _values(own, elsewhere, _times_the_confirmed(matches)), clock.to_iso(case.as_of)
        return EvidenceItem(evidence_id(case.case_id, KIND.name), KIND.name, KIND.title, values, source, at)

    def _alike(self, case: Case, incidents: frozenset[str], now: Movement) -> Iterator[_Match]:
        if now.profile is None or not self._profiled:
            return
        near = nearness(self._profiles, now.profile) * (self._times < case.as_of)
        places, found = np.flatnonzero(near >= _LEAST_LIKENESS), 0
        for place in places[np.argsort(-near[places], kind="stable")]:
            each = self._profiled[place]
            if each.key != case.key and not each.incidents & incidents:
                yield _Match(each, float(near[place]))
                if (found := found + 1) == _NEIGHBOURS:
                    return


def _on_series(earlier: Sequence[DecidedCase], now: Movement) -> list[_Match]:
    """Size alone is enough until people have both confirmed and dismissed here. Then the profile must be alike too."""
    multiples = [now.times(each.movement) for each in earlier]
    reaches = [
        reach(multiple, each.verdict == "confirmed") * _speaks(each)
        for each, multiple in zip(earlier, multiples, strict=True)
    ]
    contested = len({each.verdict for each, far in zip(earlier, reaches, strict=True) if far}) > 1
    near = np.zeros(len(earlier))
    if now.profile and (profiled := [place for place, each in enumerate(earlier) if each.movement.profile]):
        near[profiled] = nearness(np.array([earlier[place].movement.profile for place in profiled]), now.profile)
    matches = []
    for each, multiple, far, alike in zip(earlier, multiples, reaches, near.tolist(), strict=True):
        by_size = 0.0 if contested and each.movement.profile else min(multiple, 1.0)
        matches.append(_Match(each, far * max(alike, by_size), multiple))
    return matches


def _speaks(decided: DecidedCase) -> bool:
    return decided.verdict == "dismissed" or (decided.verdict == "confirmed" and decided.movement.stands_out)


def _times_the_confirmed(matches: Sequence[_Match]) -> float:
    """The movement as a multiple of the smallest one whose confirmation stands, or 0. An incident counts once."""
    sizes: dict[HumanVerdict, dict[frozenset[str], float]] = {"confirmed": {}, "dismissed": {}}
    for decided, _, multiple in matches:
        if multiple and multiple > 0 and _speaks(decided):
            of_kind, pick = sizes[decided.verdict], min if decided.verdict == "confirmed" else max
            of_kind[decided.incidents] = pick(1 / multiple, of_kind.get(decided.incidents, 1 / multiple))
    return 1 / smallest_standing(sizes["confirmed"].values(), sizes["dismissed"].values())


def _one_each(matches: Iterable[_Match]) -> list[_Match]:
    """One decision can cover many cases of an incident, and is still one opinion. The most alike come first."""
    kept, counted = [], set[tuple[str, str]]()
    for match in sorted(
        matches, key=lambda m: (-m.likeness, (m.multiple or 0) < AS_LARGE, -m.decided.as_of, m.decided.case_id)
    ):
        opinions = {(incident, match.decided.verdict) for incident in match.decided.incidents}
        if counted.isdisjoint(opinions):
            kept.append(match)
        counted |= opinions
    return kept


def _values(own: Sequence[_Match], elsewhere: Sequence[_Match], times_the_confirmed: float) -> Values:
    def alike(matches: Sequence[_Match], verdict: HumanVerdict) -> list[float]:
        return [
            match.likeness for match in matches if match.decided.verdict == verdict and match.likeness >= _ANY_LIKENESS
        ]

    listed = [*own[:_LISTED_OWN], *elsewhere[:_LISTED_ELSEWHERE]]
    return {
        "alike_confirmed": len(alike(own, "confirmed")),
        "alike_dismissed": len(alike(own, "dismissed")),
        "weight_confirmed": round(sum(alike(own, "confirmed")), 2),
        "weight_dismissed": round(sum(alike(own, "dismissed")), 2),
        "near_a_confirmed": reach(times_the_confirmed, confirmed=True) > 0,
        "as_large_as_confirmed": times_the_confirmed >= AS_LARGE,
        "elsewhere_confirmed": round(sum(alike(elsewhere, "confirmed")), 2),
        "elsewhere_dismissed": round(sum(alike(elsewhere, "dismissed")), 2),
        "times": [clock.to_iso(match.decided.as_of) for match in listed],
        "case_ids": [match.decided.case_id for match in listed],
        "other_series": [named(match.decided.key) if match.multiple is None else None for match in listed],
        "verdicts": [match.decided.verdict for match in listed],
        "changes": [match.decided.movement.change for match in listed],
        "multiples": [None if match.multiple is None else round(match.multiple, 2) for match in listed],
        "likeness": [round(match.likeness, 2) for match in listed],
        "notes": [shortened(match.decided.note, _NOTE_CHARACTERS) for match in listed],
    }
