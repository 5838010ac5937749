"""What a clause is about, and which ways the evidence says that it went."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from casebench.core.checks.numbers.prose import Mention, Sentence

Ways = set[int]
"""Of 1 for up, -1 for down, and 0."""

_CLEAR = 2.0
"""In standard errors."""
_LARGE = 3.0
"""While nothing is this large, a writer may describe any wobble."""
_RIVAL = 0.7
"""A writer who names no movement means the largest, or one with at least this share of its size."""
_ANNOUNCED = re.compile(
    r"\b(?:announced|forecasts?|predict(?:s|ed|ing)|expects|expected(?= (?:an?|to|rise|fall|drop|increase|decrease)\b)"
    r"|supposed|meant|promis\w+|intended|anticipated) (?:an? |to |the )?(?:[\w.%-]+ ){0,2}\w+$"
)
_IN_A_NOTE = re.compile(r"\b(?:notes?|announc\w+|forecast\w*|predict\w*|said|says|plan\w*)\b")
_OF_SAMPLES = re.compile(r"\b(?:volumes?|samples?|records|traffic|rows|n)\b")
_UNMEASURED = re.compile(
    r"\b(?:scatter|noise|spread|varia\w+|volatility|gaps?|correlat\w+|confidence|risk|severity|accuracy|quality"
    r"|performance|limit|baseline|threshold|chance|feed|job|service|system|dashboard|pipeline|weight|trend|margin"
    r"|headroom|share|coverage|signal|strength|inputs?|applicants?|customers?)\b"
)
_THE_MOVEMENT = re.compile(r"\b(?:the|this|that|its|\w+['’]s) (?:[\w.%-]+ ){0,2}(?:rise|fall|drop|jump|dip|decline|climb|increase|decrease|gain|slide|surge)$")
_BOTH_WAYS = re.compile(r"opposite|other (?:direction|way|side)|either|both (?:direction|way|side)s|along with|as well as")
_EARLIER = re.compile(r"\b(?:earlier|previous|prior|past|histor\w+|before|similar|comparable|once|ago|precedent)\b")
_LIKE_THIS = re.compile(r"(?:this|that) far|similar|comparable|largest|deepest|biggest|worst|than|as (?:it|they)|also|each of|(?:before|after) (?:the|it|that|\d)")
_REBOUND = re.compile(r"rebound|bounc|recover|return|\bback\b|-o(?:n|ver)-")
_ON_THE_PREVIOUS = re.compile(
    r" (?:\w+ly )?(?:on|than|from|since) (?:yesterday|(?:the )?(?:last|previous|prior) (?:hour|day|week|month|period|value|reading))"
)
_STEP_BY_STEP = re.compile(r"latest|this (?:hour|week|month)|today|\bedged|\bticked|little|slightly|since then|has since")
_LATEST = re.compile(r"latest|today|current|this (?:hour|week|month)|\bnow\b|reading|\bvalue\b")
_THE_MOVE = re.compile(r"step|ramp|drift|move|trend|since|averag|\brun\b|\bfor\b|\bover\b|-(?:hour|day|week|month)")
_ONLY_THE_MOVE = re.compile(r"step|ramp|since \d|\brun\b|(?:for|over)(?: the (?:last|past))? \w+ (?:hour|day|week|month)s|-(?:hour|day|week|month) ")
_SURELY_SEASONAL = re.compile(r"seasonal|regular|routine|yearly|annual|weekly|daily|every|each of")
_SEASONAL = re.compile(
    r"season|cycl|pattern|every|each|regular|routine|recurr|usual|normally|always|annual|weekly|daily|years|same|day\b"
)
_IN_THE_PAST = re.compile(r"\b(?:was|were|been|had|spent|went|briefly|earlier|ago|\w{2,}ed|fell|rose)\b")
_WAS = re.compile(r"\b(?:was|were|had|until|before|stayed|remained)\b")
_STILL = re.compile(r"\b(?:is|are|remains?|stays?|stayed|still|now|sits?|stands?|ha(?:s|ve) (?:\w+ )?been)\b")
_PRONOUN = re.compile(r"\W*(?:it|its|they|their|both|that|this|these|those|each|all)\b")
_IN_WHAT = re.compile(r" in (?!the (?:same|last|latest|past))(?:[\w'’-]+ ?){1,3}")


def is_of_the_past(sentence: Sentence, place: int) -> bool:
    return _EARLIER.search(sentence.text, 0, sentence.clause(place)[1]) is not None


def way_of(number: float | None) -> int:
    return 0 if not number else 1 if number > 0 else -1


def ways_of_subject(sentence: Sentence, start: int, end: int) -> Ways:
    """For the word from `start` to `end`. None if it cannot be told what the word is about."""
    text, values = sentence.text, sentence.case.values
    first, last = sentence.clause(start)
    if _ANNOUNCED.search(text, first, end):
        announced = {way_of(change) for change in values.get("expected_changes", ()) if change}
        return announced if _IN_A_NOTE.search(sentence.statement.lower()) or "supposed" in text else set()
    reach = follows.end() if (follows := _IN_WHAT.match(text, end, last)) else end
    if own := _THE_MOVEMENT.search(text, first, end):
        first = own.start()
    lead = text[first:reach]
    others, is_own = _subjects(sentence, first, reach, inherit=not own)
    if "missing" in lead:
        return _difference(values, "missing_rate", "typical_missing_rate")
    if _OF_SAMPLES.search(lead):
        return _difference(values, "sample_size", "typical_sample_size")
    if _UNMEASURED.search(lead) and not others and not sentence.case.own_metric.search(lead):
        return set()
    if not own and not others and _IN_A_NOTE.search(lead):
        return set()
    if is_own and not others and _ON_THE_PREVIOUS.match(text, end):
        return {way_of(values.get("change_from_previous"))} | (set() if "than" in text[end:last] or " on " in text[end:last] else _own_ways(sentence, ""))
    ways = {way for mention in others for way in _ways_of_other(sentence, mention, text[end:last])}
    if not is_own:
        return ways
    if not (own_ways := _own_ways(sentence, text[first:last])):
        return set()
    if not sentence.case.own_metric.search(lead):
        # "The rise" may be that of the missing rate, if that is what has been spoken of.
        spoken = " ".join(each.text for each in sentence.with_earlier())
        ways |= _difference(values, "missing_rate", "typical_missing_rate") if "missing" in spoken else set()
    return ways | own_ways


def sides_of_limit(sentence: Sentence, place: int, words: str, lines: Sequence[float]) -> Ways:
    """Which side of a limit the subject is on: of one of `lines`, or else of the one that `words` name."""
    values, first = sentence.case.values, sentence.clause(place)[0]
    named = {-1: "upper|ceiling|maximum", 1: "lower|floor|minimum"}
    limits = {
        outside: values[name]
        for outside, name in ((-1, "lower_limit"), (1, "upper_limit"))
        if values.get(name) is not None and not re.search(named[outside], words)
    }
    limits = {outside: limit for outside, limit in limits.items() if limit in lines} or limits
    others, is_own = _subjects(sentence, first, place, inherit=True)
    levels = [values.get("value")] if is_own else []
    for each in others:
        levels += _cells(sentence, each, "latest_values")
    sides = {way_of(level - limit) for level in levels if level is not None for limit in limits.values()}
    lead = sentence.text[first:place]
    if is_own and (_IN_THE_PAST.search(lead) or not _STILL.search(lead) or _EARLIER.search(sentence.text, first)):
        has_left = values.get("earlier_points_outside_limits")
        # It was inside before it left.
        sides |= set(limits) if has_left else set()
        sides |= {-outside for outside in limits} if _WAS.search(lead) else set()
    return sides


def _subjects(sentence: Sentence, start: int, end: int, *, inherit: bool) -> tuple[list[Mention], bool]:
    """The other series that a stretch is about, and whether it may be about the case's own."""
    own, mentions = sentence.case.own_metric, sentence.mentions
    if named := [each for each in mentions if start <= each.start < end]:
        last = max(named, key=lambda each: each.end)
        return named, last.kind == "related_metrics" and own.search(sentence.text, last.end, end) is not None
    if own.search(sentence.text, start, end) or not inherit:
        return [], True
    earlier = [each for each in mentions if each.start < start]
    if not earlier and sentence.previous and _PRONOUN.match(sentence.text):
        earlier = sentence.previous.mentions
    return earlier + [each for each in mentions if end <= each.start <= end + len(" across the ")], True


def _own_ways(sentence: Sentence, clause: str) -> Ways:
    values = sentence.case.values
    if _EARLIER.search(clause) and (_BOTH_WAYS.search(sentence.text) or not _LIKE_THIS.search(clause)):
        return set()
    sizes = [values.get(name) or 0 for name in ("latest_z", "move_score_z", "furthest_z")]
    seasonal, largest = values.get("seasonal_change_z") or 0, max(map(abs, sizes))
    ways = {way_of(size) for size in sizes if abs(size) >= min(_RIVAL * largest, _LARGE)}
    if way_of(sizes[0]) == way_of(sizes[1]) or largest < _LARGE:
        ways |= {way_of(size) for size in sizes[:2]}
    if abs(sizes[1]) >= 1.5 and _ONLY_THE_MOVE.search(clause) and not (_LATEST.search(clause) or _REBOUND.search(sentence.text)) and max(abs(sizes[2]), abs(seasonal)) < _LARGE:
        ways = set()
    if abs(seasonal) >= _LARGE > largest and _SURELY_SEASONAL.search(clause):
        ways = set()
    named = ((_LATEST, "latest_z"), (_THE_MOVE, "move_change"), (_STEP_BY_STEP, "change_from_previous"))
    ways |= {way_of(values.get(name)) for words, name in named if words.search(clause)}
    if clause and _REBOUND.search(sentence.text):
        ways.add(way_of(values.get("change_from_previous")))
    if abs(seasonal) >= 1 and (largest < _LARGE or _SEASONAL.search(sentence.text)):
        ways.add(way_of(seasonal))
    return ways - {0}


def _ways_of_other(sentence: Sentence, mention: Mention, rest: str) -> Ways:
    table, scores = sentence.case.tables[mention.kind], _cells(sentence, mention, "scores_z")
    if mention.row is not None and rest.startswith(" than"):
        return set(map(way_of, scores + _cells(sentence, mention, "gap_means_z")))
    along = table.get("moved_same_way", 0)
    clear = {way_of(score) for score in scores if abs(score) >= _CLEAR}
    if mention.row is not None and clear:
        return clear
    if along == table.get("compared"):
        return _own_ways(sentence, "")
    # A row shows that series' own strongest move, which need not be the one during the case's.
    return (clear or set(map(way_of, scores))) | (_own_ways(sentence, "") if along else set())


def _cells(sentence: Sentence, mention: Mention, name: str) -> list[Any]:
    column = list(sentence.case.tables[mention.kind].get(name, ()))
    return column if mention.row is None else column[mention.row : mention.row + 1]


def _difference(values: Mapping[str, Any], first: str, second: str) -> Ways:
    return set() if None in (values.get(first), values.get(second)) else {way_of(values[first] - values[second])}
