"""Whether each rise or fall, and each "above" or "below", in a finding's facts goes the way that the evidence does.

A direction is held against the numbers beside it if there are any, and otherwise against whatever its clause is about.
It fails only when every reading that the evidence allows goes the other way.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from casebench.core.checks.numbers.grounding import Reading
from casebench.core.checks.numbers.numerals import Numeral
from casebench.core.checks.numbers.prose import Sentence
from casebench.core.checks.numbers.subjects import Ways, is_of_the_past, sides_of_limit, way_of, ways_of_subject
from casebench.core.checks.submission import Fault
from casebench.evidence.kinds import topics

_UP = (
    r"above|higher|up|upwards?|ris(?:e[sn]?|ing)|rose|increas(?:e[sd]?|ing)|gain(?:s|ed)?|jump(?:s|ed)?|climb(?:s|ed|ing)?"
    r"|surge[sd]?|grew|grown|uptick|over(?= (?:the|its|your) (?:\S+ ){0,2}(?:limit|ceiling|floor))"
)
_DOWN = (
    r"below|lower|down|downwards?|fall(?:s|en|ing)?|fell|decreas(?:e[sd]?|ing)|lost|drop(?:s|ped|ping)?"
    r"|declin(?:e[sd]?|ing)|dip(?:s|ped)?|sli(?:d|de|ding|pped)|plunge[sd]?|sank|under(?= (?:the|its|your) )"
)
_DIRECTION = re.compile(rf"(?<![-_\w])(?:(?P<up>{_UP})|{_DOWN})(?![-_\w])")
_SIDES = ("above", "below", "over", "under")
_NO_CLAIM = re.compile(
    r"\b(?:not|no|none|nothing|neither|nor|never|cannot|without|if|unless|whether|would|should|could|may|might|must"
    r"|rather than|instead of|watch|any|requires?|needs?|to stay|either|when|whenever|normally|usually|typically|tends?)\b|n['’]t\b"
)
_IDIOM = re.compile(
    r"(?:lower|higher) (?:limit|bound|floor|end|is|values? (?:is|are))|up (?:to (?!\S*\d|about|around|roughly)|until|and down|or down|as\b)"
    r"|(?:f[ae]ll\w*|rose|rises?|risen|drop\w*|dip\w*|slip\w*|climb\w*) (?:just |well )?(?:short|within|inside|outside|into|on an? )"
    r"|down (?:and up|or up|to (?!\S*\d|about|around|roughly))|(?:rise|fall)s? (?:and|or) (?:rise|fall|return)"
)
_IDIOM_BEFORE = re.compile(
    r"\b(?:it|that|this|them|(?:show|make|made|add|back|follow|pick|turn|sum|break|broke|shut|set|writ|hold|held|us(?=[ei])|lin(?=[ei])"
    r"|track|narrow|clear|clean|open|catch|caught|flare|build|built|scal|slow|settle)\w*|up and|up or) $"
)
_PASSES = re.compile(r"(?: \w+)? (?:above|below|through|past|(?:under|over) (?:the|its|your) (?:\S+ ){0,2}(?:limit|floor))\b")
_TAKEN_AS_GIVEN = re.compile(r"(?:\b(?:the|this|that|\w+['’]s) (?:[\w.%-]+ )?|\b(?:this|so) far )$")
_THERE_AND_BACK = re.compile(r"\b(?:up|rose|rises?)\b.{0,20} (?:and|or|then) (?:down|fell|falls?)\b|\bdown\b.{0,20} (?:and|or|then) up\b")
_RETURN = re.compile(r"\b(?:back|return\w*|recover\w*|eas(?:e|ed|ing)|rebound\w*|revers\w*|then|again|alternat\w*)\b")
_FILLERS = r"(?:\w+ly|about|around|only|just|some|another|a further|as much as|between|more than|over|almost|an?|the)"
_TO_ITS_SIZE = re.compile(
    rf"(?: (?:in|since|over) [\w -]{{1,30}}?(?= is| was| of| aver| meas))?(?: (?:by|of|is|was|averages|averaged|measures|amounts to|has reached|reached|{_FILLERS}))*[ :(~]*"
)
_TO_A_SIGNED_SIZE = re.compile(r"(?: (?!and|but|while|with|from|after|than|against)[a-z]+){0,4} \((?:score |z ?= ?)?")
_FROM_ITS_SIZE = re.compile(r"[- ](?:(?:\w+ly|relative|step|standard|further) )?")
_FROM = re.compile(rf"(?:(?! is | was | far | and | but )[^,;\d]|\d+ [a-z]{{3}}){{0,50}}?\bfrom (?:[\w'’]+ ){{0,4}}")
_TO = re.compile(r"[^,;]{0,30}? ?(?:\bto|→) (?:\w+ ){0,3}")
_TO_FIRST = re.compile(r" (?:\w+ly )?to (?:\w+ ){0,2}")
_TO_A_LEVEL = re.compile(r" (?:[\w'’]+ ){0,4}")
_NEW_SUBJECT = re.compile(r"\b(?:while|whereas)\b|;")
_SURE_SIZE = 10
"""In units of its last digit."""
_MEASURES = ("plain", "percent", "points", "percentage_points", "sigma")


def reversed_directions(prose: Iterable[tuple[Sentence, bool]]) -> Iterator[Fault]:
    for sentence in (sentence for sentence, as_fact in prose if as_fact):
        for word in _DIRECTION.finditer(sentence.text):
            if _is_a_claim(word, sentence) and _ways(word, sentence) == {-1 if word["up"] else 1}:
                yield Fault(f"“{word[0]}” is the wrong way round for the evidence.", sentence.statement)


def _is_a_claim(word: re.Match[str], sentence: Sentence) -> bool:
    text, start = sentence.text, sentence.clause(word.start())[0]
    if _IDIOM.match(text, word.start()):
        return False
    if any(found.start() <= word.start() < found.end() for found in _THERE_AND_BACK.finditer(text)):
        return False
    # "No note explains the fall" still says that there was one.
    if _NO_CLAIM.search(text, start, word.start()) and not _TAKEN_AS_GIVEN.search(text, start, word.start()):
        return False
    if word[0] in ("up", "down") and _IDIOM_BEFORE.search(text, start, word.start()):
        return False
    return not any(each.start <= word.start() < each.end for each in sentence.mentions)


def _ways(word: re.Match[str], sentence: Sentence) -> Ways:
    """Those that the evidence allows: none if it cannot be told what the word is about."""
    text = sentence.text
    measures = [each for each in sentence.numerals if each.unit in _MEASURES]
    before = [each for each in measures if each.end <= word.start()]
    after = [each for each in measures if each.start >= word.end()]
    is_a_side = word[0] in _SIDES
    size = None
    if before and _FROM_ITS_SIZE.fullmatch(text, before[-1].end, word.start()):
        size = before[-1]
    elif after and not is_a_side and _TO_ITS_SIZE.fullmatch(text, word.end(), after[0].start):
        size = after[0]
    elif after and after[0].sign and _TO_A_SIGNED_SIZE.fullmatch(text, word.end(), after[0].start):
        size = after[0]
    if size and len(ways := _ways_of_size(size, sentence)) == 1:
        if size.sign or size.size >= _SURE_SIZE * size.step:
            return ways
        # A short number may have matched the wrong figure.
        otherwise = _ways_without_size(word, before, after, sentence)
        return ways if ways <= otherwise else ways | otherwise
    return _ways_without_size(word, before, after, sentence)


def _ways_without_size(word: re.Match[str], before: list[Numeral], after: list[Numeral], sentence: Sentence) -> Ways:
    text, is_a_side = sentence.text, word[0] in _SIDES
    if not is_a_side and (ways := _from_and_to(word, before, after, sentence)):
        return ways
    if is_a_side:
        return _sides(word, before, after, sentence)
    if _PASSES.match(text, word.end()) or _RETURN.search(text, sentence.clause(word.start())[0], word.end() + 6):
        return set()
    if after and _TO_FIRST.fullmatch(text, word.end(), after[0].start) and (ways := _arriving(after[0], sentence)):
        return ways
    return ways_of_subject(sentence, word.start(), word.end())


def _arriving(level: Numeral, sentence: Sentence) -> Ways:
    """As in "fell to 0.72": from the value before that one, or from what was expected."""
    values, matches = sentence.case.values, list(Reading(level, sentence).matches())
    own = [number for of, number in matches if of.name in ("value", "recent_values", "furthest_value")]
    if not own or sentence.mentions or values.get("expected_value") is None:
        return set()
    steps = pairwise(each for each in values.get("recent_values", ()) if each is not None)
    ways = {way_of(then - before) for before, then in steps if then in own}
    distances = [number - values["expected_value"] for number in own]
    clear = [each for each in distances if abs(each) > (values.get("usual_spread") or 0) or not ways]
    return ways | set(map(way_of, clear))


def _ways_of_size(size: Numeral, sentence: Sentence) -> Ways:
    if size.sign:
        return {size.sign}
    changes = [(of, number) for of, number in Reading(size, sentence).matches() if of.role == "change"]
    of_now = [number for of, number in changes if not of.ranked or is_of_the_past(sentence, size.start)]
    return set(map(way_of, of_now)) or {way_of(number) for _, number in changes}


def _from_and_to(word: re.Match[str], before: list[Numeral], after: list[Numeral], sentence: Sentence) -> Ways:
    """As in "fell from 0.76 to 0.72", and "0.72, down from 0.76"."""
    text = sentence.text
    if after[1:] and _TO_FIRST.fullmatch(text, word.end(), after[0].start) and after[0].unit == after[1].unit:
        if _FROM.fullmatch(text, after[0].end, after[1].start):
            return _compared(after[0], after[1])
    if not after or not _FROM.fullmatch(text, word.end(), after[0].start) or not _is_level(after[0], sentence):
        return set()
    if after[1:] and after[0].unit == after[1].unit and _TO.fullmatch(text, after[0].end, after[1].start):
        return _compared(after[1], after[0])
    now = _latest_level(before, after[0], word, sentence)
    if now:
        return _compared(now, after[0])
    return _against(after[0], word, sentence)


def _sides(word: re.Match[str], before: list[Numeral], after: list[Numeral], sentence: Sentence) -> Ways:
    text, end = sentence.text, sentence.clause(word.start())[1]
    line = after[0] if after and after[0].start < end and _TO_A_LEVEL.fullmatch(text, word.end(), after[0].start) else None
    if line and not _is_level(line, sentence):
        return set()
    if line and (stated := _latest_level(before, line, word, sentence)) and stated.start >= sentence.clause(word.start())[0]:
        return _compared(stated, line)
    beside = text[word.end() : end][:50]
    if topics.LIMIT[0].search(beside):
        lines = [number for _, number in Reading(line, sentence).matches()] if line else []
        return sides_of_limit(sentence, word.start(), beside, lines)
    if line and (stated := _latest_level(before, line, word, sentence)):
        firsts = [each for each in before if each.unit == line.unit and _is_level(each, sentence)][:1]
        return _compared(stated, line) | {way for each in firsts for way in _compared(each, line)}
    if re.match(r"(?: \w+){0,2} (?:expect|usual|normal|norm\b|baseline|typical)", beside):
        return ways_of_subject(sentence, word.start(), word.end())
    return set()


def _is_level(numeral: Numeral, sentence: Sentence) -> bool:
    return any(of.role == "level" for of, _ in Reading(numeral, sentence).matches())


def _latest_level(before: list[Numeral], other: Numeral, word: re.Match[str], sentence: Sentence) -> Numeral | None:
    """The last one before the word that is of the same sort as the other, and is not itself a yardstick."""
    sorts = {(of.kind == "data_quality", of.unit) for of, _ in Reading(other, sentence).matches()}
    for numeral in reversed(before):
        if _NEW_SUBJECT.search(sentence.text, numeral.end, word.start()):
            break
        found = [of for of, _ in Reading(numeral, sentence).matches() if of.role == "level"]
        if numeral.unit == other.unit and any((of.kind == "data_quality", of.unit) in sorts for of in found):
            lead = sentence.text[max(0, numeral.start - 24) : numeral.start]
            if not re.search(r"\b(?:against|from|above|below|usual|typical|expected|limit|of|than|versus|vs)\b", lead):
                return numeral
            if re.search(r"\b(?:value|reading|rate|score|average|mean) of $", lead) or re.search(r"[a-z] of $", lead) and numeral.start < 24:
                return numeral
    return None


def _against(level: Numeral, word: re.Match[str], sentence: Sentence) -> Ways:
    """The latest value against an earlier one, if the clause is about the case's own series."""
    if any(each.start < word.start() for each in sentence.mentions) or "value" not in sentence.case.values:
        return set()
    found = [number for of, number in Reading(level, sentence).matches() if of.unit == "amount" and of.role == "level"]
    now = [sentence.case.values["value"]]
    return {way_of(value - number) for value in now for number in found}


def _compared(first: Numeral, second: Numeral) -> Ways:
    return {way_of(first.size * (first.sign or 1) - second.size * (second.sign or 1))}
