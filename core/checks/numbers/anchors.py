"""Which way the numbers around a word of direction say that it goes."""

import re
from itertools import pairwise

from casebench.core.checks.numbers.numerals import Numeral
from casebench.core.checks.numbers.phrases import Phrase
from casebench.core.checks.numbers.prose import Sentence
from casebench.core.checks.numbers.reading import Match, Matcher
from casebench.core.checks.numbers.subjects import Ways, is_of_the_past, way_of

_MEASURES = ("plain", "percent", "points", "percentage_points", "sigma", "ratio")
_FILLERS = r"\w+ly|about|around|only|just|some|another|a further|as much as|between|more than|over|almost|an?|the"
_TO_ITS_SIZE = re.compile(
    r"(?: (?:in|since|over) [\w -]{1,30}?(?= is| was| of| aver| meas))?"
    rf"(?: (?:by|of|is|was|averages|averaged|measures|amounts to|has reached|reached|{_FILLERS}))*[ :(~]*"
)
_TO_A_SIGNED_SIZE = re.compile(r"(?: (?!and|but|while|with|from|after|than|against)[a-z]+){0,4} \((?:score |z ?= ?)?")
_FROM_ITS_SIZE = re.compile(r"[- ](?:(?:\w+ly|relative|step|standard|further) )?")
_FROM = re.compile(
    r"(?:(?! is | was | far | and | but | while )[^,;\d]|\d+ [a-z]{3}){0,50}?"
    r"(?:, )?\bfrom (?:(?!and |but )[\w'’]+ ){0,4}"
)
_TO = re.compile(r"[^,;]{0,30}? ?(?:\bto|→) (?:\w+ ){0,3}")
_STRAIGHT_TO = re.compile(r" (?:\w+ly )?to (?:\w+ ){0,2}")
_TO_THE_LINE = re.compile(r" (?:(?!and |but |for |by |since )[\w'’]+ ){0,4}")
_APPOSED = re.compile(r"(?: usual| normal| typical)?\)?,? (?:\w+ ){0,2}")
_NEW_SUBJECT = re.compile(r"\b(?:while|whereas)\b|;")
_A_YARDSTICK = re.compile(
    r"\b(?:against|from|above|below|usual|typical|expected|limit|than|versus|vs|instead|baseline)\b[^\d]{0,14}$"
)


class Anchors:
    """Around the word from `start` to `end`."""

    def __init__(self, sentence: Sentence, start: int, end: int) -> None:
        self._sentence, self._text, self._start, self._end = sentence, sentence.text, start, end
        measures = [each for each in sentence.numerals if each.unit in _MEASURES]
        self._before = [each for each in measures if each.end <= start]
        self._after = [each for each in measures if each.start >= end]

    def of_its_size(self, is_a_side: bool) -> tuple[Ways, bool]:
        """As in "3σ above" and "fell by 0.02", with whether the number is long enough to be sure of."""
        if self._before and _FROM_ITS_SIZE.fullmatch(self._text, self._before[-1].end, self._start):
            size = self._before[-1]
        elif (not is_a_side and self._leads(_TO_ITS_SIZE)) or (self._leads(_TO_A_SIGNED_SIZE) and self._after[0].sign):
            size = self._after[0]
        else:
            return set(), False
        if size.sign:
            return {size.sign}, True
        changes = [(of, number) for of, number in self._matches(size) if of.role == "change"]
        if not is_of_the_past(self._sentence, size.start):
            changes = [each for each in changes if not each[0].ranked] or changes
        return {way_of(number) for _, number in changes}, size.size >= 10 * size.step

    def from_and_to(self) -> Ways | None:
        """As in "fell from 0.76 to 0.72" and "0.72, down from 0.76". None if the word leads to no such number."""
        after = self._after
        paired = len(after) > 1 and after[0].unit == after[1].unit
        if paired and self._leads(_STRAIGHT_TO) and _FROM.fullmatch(self._text, after[0].end, after[1].start):
            return _compared(after[0], after[1])
        if not self._leads(_FROM):
            return None
        if not self._sorts(after[0]):
            return set()
        if paired and _TO.fullmatch(self._text, after[0].end, after[1].start):
            return _compared(after[1], after[0])
        if now := self._stated_like(after[0]):
            return _compared(now[0], after[0])
        if (
            self._sentence.mentions
            or self._sentence.rows_meant
            or (value := self._sentence.case.values.get("value")) is None
        ):
            return set()
        return {way_of(value - number) for of, number in self._matches(after[0]) if of.unit == "amount"}

    def arriving(self) -> Ways:
        """As in "fell to 0.72": from the value before that one, or from what was expected."""
        values = self._sentence.case.values
        if not self._leads(_STRAIGHT_TO) or values.get("expected_value") is None:
            return set()
        if self._sentence.rows_meant or any(mention.start < self._start for mention in self._sentence.mentions):
            return set()
        own = [number for of, number in self._matches(self._after[0]) if (of.unit, of.role) == ("amount", "level")]
        steps = pairwise(each for each in values.get("recent_values", ()) if each is not None)
        ways = {way_of(then - before) for before, then in steps if then in own}
        distances = [number - values["expected_value"] for number in own]
        return ways | {way_of(each) for each in distances if abs(each) > (values.get("usual_spread") or 0) or not ways}

    def against_the_line(self, *, nearby: bool) -> Ways:
        """As in "0.72, below the usual 0.76". With `nearby`, only a value in the same clause or just before counts."""
        if not (line := self._line()) or not (stated := self._stated_like(line)):
            return set()
        in_clause = stated[0].start >= self._sentence.clause(self._start)[0]
        if in_clause or (len(stated) == 1 and _APPOSED.fullmatch(self._text, stated[0].end, self._start)):
            return _compared(stated[0], line)
        return set() if nearby else {way for each in stated for way in _compared(each, line)}

    def lines(self) -> list[float]:
        return [number for _, number in self._matches(line)] if (line := self._line()) else []

    def _line(self) -> Numeral | None:
        return self._after[0] if self._leads(_TO_THE_LINE) else None

    def _leads(self, words: re.Pattern[str]) -> bool:
        """To the next number."""
        return bool(self._after and words.fullmatch(self._text, self._end, self._after[0].start))

    def _matches(self, numeral: Numeral) -> list[Match]:
        return Matcher(Phrase(numeral, self._sentence)).matches

    def _sorts(self, numeral: Numeral) -> set[tuple[bool, str]]:
        """The sorts of level or multiple that it may be."""
        levels = (of for of, _ in self._matches(numeral) if of.role == "level" or of.unit == "ratio")
        return {(of.kind == "data_quality", of.unit) for of in levels}

    def _stated_like(self, other: Numeral) -> list[Numeral]:
        """The levels of its sort before the word that are not themselves yardsticks, the nearest first."""
        return [
            each
            for each in reversed(self._before)
            if each.unit in (other.unit, "ratio")
            and not _NEW_SUBJECT.search(self._text, each.end, self._start)
            and not _A_YARDSTICK.search(self._text, 0, each.start)
            and self._sorts(each) & self._sorts(other)
        ]


def _compared(first: Numeral, second: Numeral) -> Ways:
    return {way_of(first.size * (first.sign or 1) - second.size * (second.sign or 1))}
