"""What the words right beside a numeral say that it is."""

import re
from functools import cached_property, lru_cache

from casebench.core.checks.numbers.numerals import Numeral
from casebench.core.checks.numbers.prose import Sentence

_REACH = 60
_NAMING_WORDS = 7
_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_ROUGHLY = r"(?: (?:about|around|roughly|approximately|only|just|nearly|almost|some|another|a further))*[ :=(*~]*$"
_LINK = re.compile(rf"(?<!normal)(?: (?:is|was|of|stands at|came in at|sits at))?{_ROUGHLY}")
_BEFORE_A_DISTANCE = re.compile(
    r"(?<![-_\w])(?:by|(?:up|down)(?! around| near)|rose|fell|risen|fallen|dropped|gained|lost|jumped|climbed|within"
    rf"|(?:rise|fall|drop|jump|gain|increase|decrease|decline|change|step|shift|ramp|dip|lift) (?:of|is|was)){_ROUGHLY}"
)
_AFTER_A_DISTANCE = re.compile(
    r"\*{0,2} (?:above|below|higher|lower|under(?! normal)|over(?= (?:the|its|your) (?!same))|over\W*$|off|away|short"
    r"|past"
    r"|(?:more|less)(?! than (?:one|two|an? |\d))|larger|smaller|bigger|greater|fewer|worse|better|beyond|inside"
    r"|outside|high|low|to spare|clear|change|rise|drop|fall|jump|gain|increase|decrease|shift|step)\b"
    r"(?! limit| bound| the (?:last|past))"
)
_BEFORE_A_LEVEL = re.compile(
    r"\b(?:(?:up|down|back|(?!rang|vari|amount)\w+ed|rose|fell|risen|fallen|went) (?:to|from)|instead of"
    r"|(?:stands?|sits?|now|settled|peak\w*|came in|latest) at|reads?|limit of|baseline of"
    r"|(?:held|stayed|running) (?:near|around)"
    rf"|(?<!ranged )from [^,;]*?[\d%] to){_ROUGHLY}"
)
_OF_CHANGE = re.compile(
    r"chang|move|shift|step|ramp|drift|ris[ei]|rose|f[ae]ll|drop|jump|gain|los[st]|creas|declin|dip|lift|sli[dp]|climb"
    r"|gap|differ|deviat|distance|short|excess|offset|effect|add|cost|take|took|\bup\b|down|above|below|higher|lower"
    r"|\bby\b|forecast|predict|announc|expect[es]|seen|observed|improv|wors|δ|size|relative|season|stood|stands|spike"
    r"|than|surge|bump|slump|swing|swung"
)
_OF_RECORDS = re.compile(r"missing|^\W*(?:the )?(?:volume|sample)|of (?:\w+ ){0,2}(?:records|rows|volume)")
_OF_ELAPSED_TIME = re.compile(
    r"(?: \w+){0,2}? (?:after|before|since|ago|earl|late|into|old|ahead|prior|apart|from|stale|behind|back)"
)
_THE_LARGEST = re.compile(r"(?:est|worst|most \w+|maximum|record)\b(?:(?!\d\.\d|next|second|were|others|reached).)*$")
_A_SPAN = re.compile(r"(?<!just )(?<!well )over $")
_LOOSELY = re.compile(r"(?:more than|at least|beyond|exceeds?|exceeded|exceeding|above|less than|fewer than) $")
_LOOSE_BOUND = 1.5
"""How far past its bound "more than 12" may lie."""


class Phrase:
    def __init__(self, numeral: Numeral, sentence: Sentence) -> None:
        self.before = sentence.text[max(0, numeral.start - _REACH) : numeral.start]
        self.after = sentence.text[numeral.end : numeral.end + _REACH]
        if numeral.unit in ("count", "duration") and _A_SPAN.search(self.before):
            # "Over 3 periods" is not more than three.
            numeral = numeral._replace(bound="exact")
        self.numeral, self.sentence = numeral, sentence
        self.low, self.high = numeral.interval
        if numeral.bound in ("over", "under") and numeral.step == 1 and _LOOSELY.search(self.before):
            self.low = min(self.low, numeral.size / _LOOSE_BOUND) if numeral.bound == "under" else self.low
            self.high = max(self.high, numeral.size * _LOOSE_BOUND) if numeral.bound == "over" else self.high

    def fits(self, number: float) -> bool:
        sign = self.numeral.sign
        return self.low <= (number * sign if sign else abs(number)) <= self.high

    @cached_property
    def naming(self) -> str:
        """With # for the numeral, and without the words that only link it to a name."""
        before = " ".join(self.before.rsplit(" ", _NAMING_WORDS)[-_NAMING_WORDS:]).translate(_AS_ZEROS)
        after = " ".join(self.sentence.undated[self.numeral.end :].split(" ", 3)[:3]).translate(_AS_ZEROS)
        return f"{_unlinked(before)} #{after}"

    @cached_property
    def is_a_distance(self) -> bool:
        return bool(_AFTER_A_DISTANCE.match(self.after) or _BEFORE_A_DISTANCE.search(self.before))

    @cached_property
    def is_a_level(self) -> bool:
        return not (self.numeral.sign or self.is_a_distance) and _BEFORE_A_LEVEL.search(self.before) is not None

    @cached_property
    def may_be_a_change(self) -> bool:
        end = self.sentence.clause(self.numeral.start)[1]
        return bool(self.numeral.sign or self.is_a_distance or _OF_CHANGE.search(self.sentence.text, 0, end))

    @cached_property
    def is_of_records(self) -> bool:
        """Of their number or what they lack, and not of the metric."""
        return _OF_RECORDS.search(self.sentence.text[slice(*self.sentence.clause(self.numeral.start))]) is not None

    @property
    def is_elapsed_time(self) -> bool:
        return bool(_OF_ELAPSED_TIME.match(self.after)) or self.before.endswith(("by ", "within "))

    @property
    def is_the_largest(self) -> bool:
        return _THE_LARGEST.search(self.before) is not None


@lru_cache(maxsize=4096)
def _unlinked(words: str) -> str:
    return _LINK.sub("", words, count=1)
