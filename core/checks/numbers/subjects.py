"""What a clause is about, and which ways the evidence says that it went."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from casebench.core.checks.numbers.prose import Mention, Sentence
from casebench.evidence.kinds import topics

Ways = set[int]
"""Of 1 for up, -1 for down, and 0. Empty if the words cannot be tied to the evidence."""

_CLEAR = 2.0
"""In standard errors."""
_LARGE = 3.0
"""While nothing is this large, a writer may describe any wobble."""
_RIVAL = 0.7
"""A writer who names no movement means the largest, or one with at least this share of its size."""
_SPAN = r"(?:hour|day|week|month)"
_ANNOUNCED = re.compile(
    r"\b(?:announced|forecasts?|predict(?:s|ed|ing)|expects|expected(?= (?:an?|to|rise|fall|drop|increase|decrease)\b)"
    r"|supposed|meant|promis\w+|intended|anticipated) (?:an? |to |the )?(?:[\w.%-]+ ){0,2}\w+$"
)
_IN_A_NOTE = re.compile(r"\b(?:notes?|announc\w+|forecast\w*|predict\w*|said|says|plan\w*)\b")
_NOT_A_NOTE = re.compile(r"season|cycle|pattern|link|correlat")
_OF_THE_MIX = re.compile(r"share|mix|volume|record|traffic|weight|note|announc")
_OF_SAMPLES = re.compile(r"\b(?:volumes?|samples?|records|traffic|rows|n)\b")
_THE_SERIES = re.compile(
    r"\b(?:it|this|series|metric|rate|values?|figures?|level|readings?|error|average|mean|measure|model|total|move|step"
    rf"|ramp|shift|drift|today|latest|{_SPAN})\b"
)
_NO_SUBJECT = re.compile(
    r"(?:\W|\d|\b(?:ha(?:s|ve|d)|is|are|was|were|been|now|still|well|far|just|about|stay\w*|remain\w*|since|further|\w+ly"
    r"|gone|moved|stepped|drifted|crept|an?|small|slight|mild|sharp|real|clear|standard|deviations?|sigma|σ|points?)\b)*"
)
_ABOUT_THE_SERIES = re.compile(
    r"\b(?:scatter|noise|spread|varia\w+|gaps?|correlat\w+|confidence|limit|baseline|distance)\b"
)
_THE_MOVEMENT = re.compile(
    r"\b(?:the|this|that|its|an?(?= (?:up|down)ward)|\w+['’]s) (?:[\w.%-]+ ){0,2}"
    r"(?:rise|fall|drop|jump|dip|decline|climb|increase|decrease|gain|slide|surge|upward|downward)$"
)
_IN_WHAT = re.compile(r" in (?!the (?:same|last|latest|past))(?:[\w'’-]+ ?){1,3}")
_PRONOUN = re.compile(r"\W*(?:it|its|they|their|both|that|this|these|those|each|all)\b")
_BOTH_WAYS = re.compile(r"opposite|other (?:direction|way|side)|either|both (?:direction|way|side)s|along with|well as")
_THE_OTHER_WAY = re.compile(r"as far|a (?:return|rebound|recovery|correction)")
_EARLIER = re.compile(r"\b(?:earlier|previous|prior|past|histor\w+|before|similar|comparable|(?<!at )once|ago)\b")
_LIKE_THIS = re.compile(
    r"(?:this|that) far|similar|comparable|largest|deepest|biggest|worst|than|as (?:it|they)|also|each of"
    r"|(?:before|after) (?:the|it|that|\d)|(?:over|for) the past|began|started"
)
_ON_THE_PREVIOUS = re.compile(rf" (?:\w+ly )?(?:on|than) (?:yesterday|(?:the )?(?:last|previous|prior) {_SPAN})")
_STEP_BY_STEP = re.compile(
    rf"^(?!.*(?:stay|remain|still)).*(?:latest|this {_SPAN}|today|\bedged|\bticked|little|slightly|since then|has since"
    r"|yesterday|previous|last \w+\b|rebound|bounc|recover|-o(?:n|ver)-)"
)
_AT_A_TIME = re.compile(
    r"\b(?:at \d\d?:|on \d\d? |in (?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)|yesterday|last (?:week|month))"
)
_LATEST = re.compile(rf"latest|today|current|this {_SPAN}|\bnow\b|reading|\bvalue\b|(?:this|that) far")
_THE_MOVE = re.compile(rf"step|ramp|drift|move|trend|since|averag|\brun\b|\bfor\b|\bover\b|-{_SPAN}")
_ONLY_THE_MOVE = re.compile(rf"step|ramp|since \d|\brun\b|(?:for|over)(?: the (?:last|past))? \w+ {_SPAN}s|-{_SPAN} ")
_SEASONAL = re.compile(r"season|cycl|pattern|every|each|regular|routine|recurr|normally|always|annual|years|same|day\b")
_ONLY_THE_SEASON = re.compile(
    rf"(?:seasonal|regular|routine|yearly|annual|usual|weekly|daily) (?:[\w-]+ ){{0,3}}(?:dip|rise|fall|drop|jump)"
    rf"|every|(?:on|in) each of|at this (?:time|point|hour)|same (?:weekday|{_SPAN})(?= in| of| last)"
)
_IN_THE_PAST = re.compile(r"\b(?:was|were|been|had|spent|went|briefly|earlier|ago|\w{2,}ed|fell|rose)\b")
_STILL = re.compile(r"\b(?:is|are|remains?|stays?|stayed|still|now|sits?|stands?|ha(?:s|ve) (?:\w+ )?been)\b")
_BEFORE_LEAVING = re.compile(r"\b(?:was|were|had|until|before|stayed|remained)\b")
_FOR_A_WHILE = re.compile(rf"\b(?:ran|went|spent|slipped|dipped|after)(?: \w+ {_SPAN}s?)? $")
_LIMITS = (
    (-1, "lower_limit", re.compile("upper|ceiling|maximum")),
    (1, "upper_limit", re.compile("lower|floor|minimum")),
)
"""The side that is outside each, and the words that name the other."""


def way_of(number: float | None) -> int:
    return 0 if not number else 1 if number > 0 else -1


def is_of_the_past(sentence: Sentence, place: int) -> bool:
    return _EARLIER.search(sentence.text, 0, sentence.clause(place)[1]) is not None


def ways_of_subject(sentence: Sentence, start: int, end: int) -> Ways:
    """For the word from `start` to `end`."""
    text, values = sentence.text, sentence.case.values
    first, last = sentence.clause(start)
    if rows := sentence.rows_meant:
        if _OF_THE_MIX.search(text):
            return set()
        return {way_of(row["shifts"]) for row in rows} | _own_ways(sentence, text[first:last])
    if _ANNOUNCED.search(text, first, end):
        announced = {way_of(change) for change in values.get("expected_changes", ()) if change}
        is_a_note = "meant" in text or "supposed" in text or _IN_A_NOTE.search(sentence.statements[0].lower())
        return announced if is_a_note and not _NOT_A_NOTE.search(text) else set()
    reach = follows.end() if (follows := _IN_WHAT.match(text, end, last)) else end
    first = own.start() if (own := _THE_MOVEMENT.search(text, first, end)) else first
    lead = text[first:reach]
    if "missing" in lead:
        return _difference(values, "missing_rate", "typical_missing_rate")
    if _OF_SAMPLES.search(lead):
        return _difference(values, "sample_size", "typical_sample_size")
    others, is_own = _subjects(sentence, first, reach, inherit=not own)
    ways = {way for mention in others for way in _ways_of_other(sentence, mention, text[end:last])}
    if not is_own:
        return ways
    is_named = sentence.case.own_metric.search(lead)
    is_clear = is_named or own or _THE_SERIES.search(lead) or _NO_SUBJECT.fullmatch(text, first, start)
    if not is_clear or (_IN_A_NOTE.search(lead) and not own) or (_ABOUT_THE_SERIES.search(lead) and not is_named):
        return set()
    if _ON_THE_PREVIOUS.match(text, end):
        return ways | {way_of(values.get("change_from_previous"))}
    if own and own[0].startswith("that") and any(topics.NOTE[0].search(each.text) for each in sentence.with_earlier()):
        ways |= {way_of(change) for change in values.get("expected_changes", ()) if change}
    if not is_named and any("missing" in each.text for each in sentence.with_earlier()):
        # "The rise" may be that of the missing rate, if that is what has been spoken of.
        ways |= _difference(values, "missing_rate", "typical_missing_rate")
    return ways | own_ways if (own_ways := _own_ways(sentence, text[first:last])) else set()


def sides_of_limit(sentence: Sentence, place: int, words: str, lines: Sequence[float]) -> Ways:
    """Which side of a limit the subject is on: of one of `lines`, or else of the one that `words` name."""
    if sentence.rows_meant:
        return set()
    values, first = sentence.case.values, sentence.clause(place)[0]
    limits = {
        side: values[name] for side, name, other in _LIMITS if values.get(name) is not None and not other.search(words)
    }
    limits = {side: limit for side, limit in limits.items() if limit in lines} or limits
    others, is_own = _subjects(sentence, first, place, inherit=True)
    levels = [*(level for each in others for level in _cells(sentence, each, "latest_values"))]
    levels += [values.get("value")] if is_own else []
    sides = {way_of(level - limit) for level in levels if level is not None for limit in limits.values()}
    lead = sentence.text[first:place]
    if _STILL.search(lead) and not _IN_THE_PAST.search(lead):
        return sides
    if not is_own:
        return set() if _IN_THE_PAST.search(lead) and not _STILL.search(lead) else sides
    if has_left := values.get("earlier_points_outside_limits"):
        if _FOR_A_WHILE.search(lead) and len(limits) == 1:
            return set(limits)
        sides |= set(limits)
    was_inside = _BEFORE_LEAVING.search(sentence.text, first) or (has_left and "back" in lead)
    return sides | {-side for side in limits} if was_inside else sides


def _subjects(sentence: Sentence, start: int, end: int, *, inherit: bool) -> tuple[list[Mention], bool]:
    """The other series that a stretch is about, and whether it may be about the case's own."""
    own, mentions = sentence.case.own_metric, sentence.mentions
    if named := [each for each in mentions if start <= each.start < end]:
        last = max(named, key=lambda each: each.end)
        return named, last.kind == "related_metrics" and own.search(sentence.text, last.end, end) is not None
    placed = [each for each in mentions if end <= each.start <= end + len(" across the ")]
    if own.search(sentence.text, start, end) or not inherit:
        return [each for each in placed if each.row is not None and each.kind != "related_metrics"], True
    earlier = [each for each in mentions if each.start < start]
    if not earlier and sentence.previous and _PRONOUN.match(sentence.text):
        earlier = sentence.previous.mentions
    return earlier + placed, True


def _own_ways(sentence: Sentence, clause: str) -> Ways:
    """Of the latest value, the move, the furthest recent value and the season, those that the clause may mean."""
    values = sentence.case.values
    latest, move, furthest, season = (
        values.get(name) or 0 for name in ("latest_z", "move_score_z", "furthest_z", "seasonal_change_z")
    )
    largest = max(abs(latest), abs(move), abs(furthest))
    if abs(season) >= _CLEAR and _ONLY_THE_SEASON.search(clause):
        return {way_of(season)}
    if _THE_OTHER_WAY.search(clause):
        return set()
    if _EARLIER.search(clause) and (_BOTH_WAYS.search(sentence.text) or not _LIKE_THIS.search(clause)):
        return set()
    if largest < _LARGE and _AT_A_TIME.search(clause):
        return set()
    is_latest = _LATEST.search(clause)
    meant = [size for size in (latest, move, furthest) if abs(size) >= min(_RIVAL * largest, _LARGE)]
    if way_of(latest) == way_of(move) or largest < _LARGE:
        meant += [latest, move]
    if abs(move) >= 0.75 * _CLEAR and abs(furthest) < _LARGE and _ONLY_THE_MOVE.search(clause) and not is_latest:
        meant = []
    meant += [latest] if is_latest else []
    meant += [values.get("move_change")] if _THE_MOVE.search(clause) else []
    meant += [values.get("change_from_previous")] if _STEP_BY_STEP.search(clause) else []
    if abs(season) >= 1 and (
        _RIVAL * largest < max(_CLEAR, abs(season)) or (clause and _SEASONAL.search(sentence.text))
    ):
        meant.append(season)
    return set(map(way_of, meant)) - {0}


def _ways_of_other(sentence: Sentence, mention: Mention, rest: str) -> Ways:
    """A row shows that series' own strongest move, which need not be the one during the case's."""
    table, scores = sentence.case.tables[mention.kind], _cells(sentence, mention, "scores_z")
    if mention.row is not None and rest.startswith(" than"):
        return set(map(way_of, scores + _cells(sentence, mention, "gap_means_z")))
    clear, listed = {way_of(score) for score in scores if abs(score) >= _CLEAR}, set(map(way_of, scores))
    if mention.row is not None and clear:
        return clear
    along = _own_ways(sentence, "") if table.get("moved_same_way") else set()
    if mention.row is None and len(listed) == 1 and listed <= along:
        return listed
    return along if table.get("moved_same_way") == table.get("compared") else (clear or listed) | along


def _cells(sentence: Sentence, mention: Mention, name: str) -> list[Any]:
    column = list(sentence.case.tables[mention.kind].get(name, ()))
    return column if mention.row is None else column[mention.row : mention.row + 1]


def _difference(values: Mapping[str, Any], first: str, second: str) -> Ways:
    return set() if None in (values.get(first), values.get(second)) else {way_of(values[first] - values[second])}
