"""Whether each number in a finding's prose is one that its cited evidence supports."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from casebench.core.checks.numbers.figures import Declared, Values, minutes_in
from casebench.core.checks.numbers.numerals import Numeral
from casebench.core.checks.numbers.prose import Sentence
from casebench.core.checks.submission import Fault
from casebench.evidence.analysis.rule_baseline import RULE_SIGMAS
from casebench.evidence.kinds import topics

_TELLING = 100
"""A numeral of three digits or more rarely equals a single value by chance, so it needs no topic."""
_LONG_LIST = 4
_BY_CHANCE = 0.06
"""The share of numbers of a size that may equal a figure, for such a match to count without a word to back it."""
_SLIP = 3
"""In units of the last digit."""
_SHOWN_CHARACTERS = 40
_REACH = 60
_ONE, _HUNDRED = (1,), (100,)
_SCALES: dict[str, dict[str, Sequence[float]]] = {
    "plain": dict.fromkeys(("count", "periods", "share", "correlation", "sigma", "score", "ratio"), _ONE),
    "sigma": dict.fromkeys(("sigma", "score"), _ONE),
    "percent": dict.fromkeys(("share", "correlation", "relative", "ratio"), _HUNDRED),
    "percentage_points": {"share": _HUNDRED},
    "points": {"count": _ONE, "periods": _ONE, "share": _HUNDRED},
    "ratio": dict.fromkeys(("ratio", "sigma"), _ONE),
    "count": dict.fromkeys(("count", "periods"), _ONE),
    "series": {},
}
"""For each way to write a number, the units that can be written so, and what a figure is then multiplied by."""
_OCCURRENCES = ("move", "excursion", "spike", "precedent", "episode", "occasion", "window", "note")
_BETWEEN_UNITS = {("percent", "plain"): 100, ("percentage_points", "plain"): 100, ("plain", "percent"): 0.01}
_OF_BELIEF = re.compile(r"confiden|probab|likel|chance|\bsure\b|certain|odds|\bp ?[=≈]")
_OF_THE_RULE = re.compile(r"rule|threshold|check|limit|band|or more|trigger|trip|alert|alarm")
_OF_RECORDS = re.compile(r"missing|^\W*(?:the )?(?:volume|sample)|of (?:\w+ ){0,2}(?:records|rows|volume)")
_OF_CHANGE = re.compile(
    r"chang|move|shift|step|ramp|drift|ris[ei]|rose|f[ae]ll|drop|jump|gain|los[st]|creas|declin|dip|lift|sli[dp]|climb"
    r"|gap|differ|deviat|distance|short|excess|offset|effect|add|cost|take|took|\bup\b|down|above|below|higher|lower"
    r"|\bby\b|forecast|predict|announc|expect[es]|seen|observed|improv|wors|δ|size|relative|season|stood|stands|spike|than"
)
_OF_RATIOS = re.compile(r"ratio|times|multiple|factor|scatter")
_OF_ERRORS = re.compile(r"err|^s\.?e")
_IN_HUNDREDTHS = re.compile(r"percent|%|in (?:every )?100|per 100|\bpp\b")
_PER_HUNDRED = re.compile(r"\b(?:in|in every|out of|out of every|per) $")
_ROUGHLY = r"(?: (?:about|around|roughly|approximately|only|just|nearly|almost|some|another|a further))*[ :=(*~]*$"
_LINK = re.compile(rf"(?<!normal)(?: (?:is|was|of|at|stands at|came in at|sits at))?{_ROUGHLY}")
_BEFORE_A_DISTANCE = re.compile(
    r"(?<![-_\w])(?:by|up|down|rose|fell|risen|fallen|dropped|gained|lost|jumped|climbed|within"
    rf"|(?:rise|fall|drop|jump|gain|increase|decrease|decline|change|step|shift|ramp|dip|lift) (?:of|is|was)){_ROUGHLY}"
)
_AFTER_A_DISTANCE = re.compile(
    r"\*{0,2} (?:above|below|higher|lower|under(?! normal)|over(?= (?:the|its|your) (?!last|past|same))|off|away|short|past"
    r"|(?:more|less)(?! than (?:one|two|an? |\d))|larger|smaller|bigger|greater|fewer|worse|better"
    r"|beyond|inside|outside|high|low|to spare|clear|change|rise|drop|fall|jump|gain|increase|decrease|shift|step)\b"
    r"(?! limit| bound| the (?:last|past))"
)
_BEFORE_A_LEVEL = re.compile(
    r"\b(?:(?:up|down|back|(?!rang|vari)\w+ed|rose|fell|risen|fallen|went) (?:to|from)|instead of|(?:a|the|its) (?:usual|typical|normal)"
    rf"|(?:stands?|sits?|now|settled|peak\w*|came in) at|reads?|limit of|baseline of){_ROUGHLY}"
)
_FROM_A_LEVEL = re.compile(rf"\bfrom [^,;]*?[\d%] to{_ROUGHLY}")
_OF_ELAPSED_TIME = re.compile(
    r"(?: \w+){0,2}? (?:after|before|since|ago|earl|late|into|old|ahead|prior|apart|from|stale|behind|back)"
)
_THE_LARGEST = re.compile(r"(?:est|worst|most \w+|maximum|record)\b(?:(?!\d\.\d|next|second|were|others|reached).)*$")
_EARLIER_OCCASIONS = re.compile(r"earlier|previous|prior|outside|breach|past|last|each|limit|floor|ceiling|listed")


def ungrounded_numbers(prose: Iterable[tuple[Sentence, bool]]) -> Iterator[Fault]:
    readings = [Reading(numeral, sentence) for sentence, _ in prose for numeral in sentence.numerals]
    unquoted = [reading for reading in readings if not reading.quoted]
    for reading in unquoted:
        # From a writer who quotes every other number, one that is nearly a quoted value is a slip.
        if not reading.supported or (len(unquoted) == 1 and reading.nearly_quoted):
            yield reading.fault


class Reading:
    """One numeral in its sentence, against the figures that it could stand for."""

    def __init__(self, numeral: Numeral, sentence: Sentence) -> None:
        self._sentence, self._case = sentence, sentence.case
        self._before = sentence.text[max(0, numeral.start - _REACH) : numeral.start]
        self._after = sentence.text[numeral.end : numeral.end + _REACH]
        if numeral.unit in ("count", "duration") and self._before.endswith("over ") and "just" not in self._before[-10:]:
            # "Over 3 periods" is a span, not more than three.
            numeral = numeral._replace(bound="exact")
        self._numeral = numeral
        self._low, self._high = numeral.interval if math.isfinite(numeral.size) else (math.inf, 0.0)

    @property
    def fault(self) -> Fault:
        how = "differs from" if self.named or self.supported else "matches nothing in"
        return Fault(f"“{self._numeral.text[:_SHOWN_CHARACTERS]}” {how} the cited evidence.", self._sentence.statement)

    @property
    def quoted(self) -> bool:
        quotes = [each for each in self.named if each.quoted] if self.named else self._case.figures.quoted
        return next(self._among(quotes), None) is not None

    @property
    def nearly_quoted(self) -> bool:
        """But for its last digit, or its sign."""
        quotes, numeral = self._case.figures.quoted, self._numeral
        unsigned = Reading(numeral._replace(sign=-numeral.sign), self._sentence)
        return any(chain(self._among(quotes, _SLIP * numeral.step), unsigned._among(quotes)))

    @property
    def supported(self) -> bool:
        if next(self.matches(), None):
            return True
        return not self.named and (self._is_no_accident() or self._is_tally() or self._is_yardstick() or self._is_belief() or self._is_written())

    def matches(self) -> Iterator[tuple[Declared, float]]:
        figures = self._case.figures
        yield from self._among(self.named or figures.given)
        if not self.named:
            yield from self._among(figures.derived)
        else:
            yield from self._among([each for each in figures.given if self._is_also_named(each)])

    @cached_property
    def is_a_distance(self) -> bool:
        return bool(_AFTER_A_DISTANCE.match(self._after) or _BEFORE_A_DISTANCE.search(self._before))

    @cached_property
    def is_a_level(self) -> bool:
        said = _BEFORE_A_LEVEL.search(self._before) or _FROM_A_LEVEL.search(self._before)
        return bool(said) and not (self.is_a_distance or self._numeral.sign)

    @cached_property
    def named(self) -> list[Values]:
        """The fields whose name stands right beside it."""
        if self._numeral.unit not in ("plain", "percent"):
            return []
        after = self._sentence.undated[self._numeral.end :][:_REACH]
        around = f"{_LINK.sub('', self._before, count=1)} #{after}"
        found = self._case.figures.called(around)
        found = [each for each in found if self._scales(each) and (each.of.role == "change" or not self.is_a_distance)]
        if self._numeral.unit == "percent":
            found = [each for each in found if each.of.role == "level"]
        if not found or topics.SAMPLE[0].match(self._after, 1):
            return []
        return [] if any(mention.start < self._numeral.start for mention in self._sentence.mentions) else found

    def _is_also_named(self, each: Values) -> bool:
        """By its topic, so that a name which was misread fails no number."""
        return self._is_singled_out(each) and each.of.role != "size" and each.of.unit != "sigma" and (
            each.of.role == "change" or len(each.numbers) == 1
        )

    def _is_singled_out(self, each: Values) -> bool:
        return each.of.topic not in ((), topics.MOVE) and not each.derived and self._sentence.is_about(each.of.topic)

    def _among(self, candidates: Sequence[Values], slack: float = 0) -> Iterator[tuple[Declared, float]]:
        sign, low, high = self._numeral.sign, self._low - slack, self._high + slack
        for each in candidates:
            for scale in self._scales(each):
                for place, number in enumerate(each.numbers):
                    fits = number is not None and low <= (number * sign if sign else abs(number)) * scale <= high
                    if fits and (each in self.named or (self._suits(each, place, scale) and self._bears(each, place))):
                        yield each.of, number

    def _scales(self, each: Values) -> Sequence[float]:
        """What a figure is multiplied by to be written as the numeral is."""
        numeral, unit = self._numeral, each.of.unit
        if numeral.unit == "duration":
            return self._spans(unit)
        if unit == "amount":
            return (1, 100) if numeral.unit in ("plain", "points", "percent", "percentage_points") else ()
        if numeral.unit == "count" and numeral.noun in _OCCURRENCES:
            return _ONE if unit == "count" else ()
        return _SCALES[numeral.unit].get(unit, ())

    def _spans(self, unit: str) -> Sequence[float]:
        """14 daily periods are 14 days or 2 weeks, not 14 weeks."""
        noun, period = self._numeral.noun, minutes_in(self._case.cadence)
        length = minutes_in(noun) or math.nan
        if unit == "elapsed":
            return (1 / length,)
        if unit == "periods":
            return (period / length if period else 1,)
        is_the_metric = self._numeral.step < 1 or noun in self._case.metric
        return _ONE if unit == "count" or (unit == "amount" and is_the_metric) else ()

    def _suits(self, each: Values, place: int, scale: float) -> bool:
        """Whether a figure of this sort can be written so."""
        numeral, of, number = self._numeral, each.of, abs(each.numbers[place] or 0)
        if of.unit in ("count", "periods") and numeral.unit != "duration" and numeral.step < 1 and number % 1 == 0:
            return False
        if numeral.size == 0 and number and numeral.bound != "about":
            return False
        if numeral.unit == "plain" and numeral.step == 1 and numeral.size < 10 and number * scale != numeral.size:
            # Nearly every small whole number is the rounding of something.
            return numeral.bound != "exact" and (len(each.numbers) == 1 or each.in_rows)
        if (self.is_a_distance and of.role == "level") or (self.is_a_level and (of.role, of.unit) == ("size", "amount")):
            return False
        if of.role == "change" and of.unit not in ("sigma", "score") and not self._is_singled_out(each):
            precise = numeral.size >= _TELLING * numeral.step and not each.derived
            if self.is_a_level or not (numeral.sign or precise or self._speaks_of_change):
                return False
        if of.ranked and place and _THE_LARGEST.search(self._before):
            return False
        match of.unit:
            case "amount" if numeral.unit != "duration":
                return self._is_scale_of(each, place, scale)
            case "elapsed":
                return bool(_OF_ELAPSED_TIME.match(self._after)) or self._before.endswith(("by ", "within "))
            case "count" if numeral.unit == "duration":
                return _EARLIER_OCCASIONS.search(self._sentence.text) is not None
            case "ratio" if numeral.unit == "percent":
                return self._after.startswith(" of")
            case "ratio" if numeral.unit == "plain":
                return _OF_RATIOS.search(self._sentence.text) is not None
            case "sigma" if numeral.unit == "ratio":
                return self._sentence.is_about(topics.SPREAD)
        return True

    def _is_scale_of(self, each: Values, place: int, scale: float) -> bool:
        """A metric may be a fraction that is written as a percentage, or be a percentage already."""
        unit, metric = self._numeral.unit, self._case.metric
        if each.in_rows:
            large = abs(self._case.tables[each.of.kind].get("latest_values", each.numbers)[place] or 0) > 1
        else:
            large = self._case.figures.runs_above_one or "pct" in metric or "percent" in metric
        if unit in ("percent", "percentage_points"):
            return scale == (1 if large else 100) or (scale == 100 <= self._numeral.size)
        if scale == 1:
            return True
        return not large and (unit == "points" or _IN_HUNDREDTHS.search(self._sentence.text) is not None)

    def _bears(self, each: Values, place: int) -> bool:
        """Whether the sentence is about this figure, or the numeral could hardly equal it by chance."""
        numeral, sentence, of = self._numeral, self._sentence, each.of
        precise = numeral.size >= _TELLING * numeral.step * (10 if numeral.step == 1 and of.unit != "amount" else 1)
        sure = each.quoted or (precise and self._is_singled_out(each))
        if each.in_rows and not self._is_of_row(of.kind, place, precise, sure):
            return False
        if not (each.quoted or self._is_in_its_unit(of.unit) or (precise and (of.unit != "score" or not each.in_rows) and not of.ranked)):
            return False
        if numeral.unit in ("percent", "ratio") and of.kind != "data_quality" and self._is_of_records:
            return False
        telling = precise and not each.derived and len(each.numbers) < _LONG_LIST
        if telling or each.quoted or sentence.is_about(of.topic, numeral.end if of.unit == "sigma" else None):
            return True
        if of.ranked or not (precise or (each.derived and of.role == "size" and sentence.is_about(of.topic[-1:]))):
            return False
        return all(any(earlier.is_about((word,)) for earlier in sentence.with_earlier()) for word in of.topic)

    @cached_property
    def _is_of_records(self) -> bool:
        """Of their number or what they lack, and not of the metric."""
        start, end = self._sentence.clause(self._numeral.start)
        return _OF_RECORDS.search(self._sentence.text[start:end]) is not None

    @cached_property
    def _speaks_of_change(self) -> bool:
        end = self._sentence.clause(self._numeral.start)[1]
        return self.is_a_distance or _OF_CHANGE.search(self._sentence.text, 0, end) is not None

    def _is_of_row(self, kind: str, row: int, precise: bool, quoted: bool) -> bool:
        for sentence in self._sentence.with_earlier():
            rows = {each.row for each in sentence.mentions if each.kind == kind}
            if row in rows or None in rows:
                return True
            named_first = any(each.kind == kind and each.start < self._numeral.start for each in sentence.mentions)
            if named_first and sentence is self._sentence and not (precise and quoted):
                return False
            if not (precise or quoted or sentence is self._sentence):
                return False
        return quoted or (precise and self._numeral.size >= 10 * _TELLING * self._numeral.step)

    def _is_in_its_unit(self, unit: str) -> bool:
        """A bare number is a sigma or a score only in a sentence that speaks of one."""
        if self._numeral.unit == "sigma" and self._numeral.noun:
            return (unit == "score") == bool(_OF_ERRORS.search(self._numeral.noun))
        if unit in ("sigma", "score") and self._numeral.unit != "sigma":
            return self._sentence.is_about(topics.SCORE if unit == "score" else topics.SPREAD)
        return True

    def _is_no_accident(self) -> bool:
        """It equals a figure that its words do not point to, where few numbers of its size would equal any."""
        numeral = self._numeral
        sizes = [
            abs(number) * scale
            for each in self._case.figures.given
            if (each.of.role != "level" or len(each.numbers) == 1) and not (each.in_rows and self._sentence.mentions)
            for scale in self._scales(each)
            for place, number in enumerate(each.numbers)
            if number and number * numeral.sign >= 0 and not (each.of.ranked and place)
            if each.of.unit != "amount" or self._is_scale_of(each, place, scale)
        ]
        if not numeral.size or not any(self._low <= size <= self._high for size in sizes):
            return False
        nearby = {round(size / numeral.step) for size in sizes if numeral.size / 2 <= size <= 2 * numeral.size}
        return len(nearby) * (self._high - self._low) <= _BY_CHANCE * 1.5 * numeral.size

    def _is_tally(self) -> bool:
        if self._numeral.unit == "series" and self._before.endswith(("all ", "ach of the ", "all of the ")):
            kinds = {each.kind for each in self._sentence.mentions} or self._case.tables
            compared = [self._case.tables[kind].get("compared", 0) for kind in kinds]
            return self._fits([count + own for count in compared for own in (0, 1)])
        if self._numeral.unit == "series":
            return self._fits(self._case.figures.series_counts)
        return self._numeral.size == 100 and _PER_HUNDRED.search(self._before) is not None

    def _is_yardstick(self) -> bool:
        """The three-sigma rule, or a customary line that a cited value does lie within or beyond."""
        numeral = self._numeral
        if numeral.unit not in ("sigma", "plain") or numeral.size not in (1, 2, RULE_SIGMAS) or numeral.step != 1:
            return False
        if numeral.unit == "plain":
            return numeral.size == RULE_SIGMAS and "chance" in self._sentence.text
        if numeral.size == RULE_SIGMAS and _OF_THE_RULE.search(self._sentence.text):
            return True
        sizes = [
            abs(number)
            for of, numbers, *_ in self._case.figures.given
            if of.unit in ("sigma", "score") and self._sentence.is_about(of.topic)
            for number in numbers
            if number is not None
        ]
        if numeral.bound == "under":
            return any(size <= numeral.size for size in sizes)
        return numeral.bound == "over" and any(size >= numeral.size for size in sizes)

    def _is_belief(self) -> bool:
        if self._numeral.unit not in ("plain", "percent") or not _OF_BELIEF.search(self._sentence.text):
            return False
        return self._fits(self._case.beliefs, 100 if self._numeral.unit == "percent" else 1)

    def _is_written(self) -> bool:
        """In a note. Its "lowers it by 0.02" is fairly reported as -0.02."""
        numeral = self._numeral
        for other in self._case.figures.in_texts:
            units = {numeral.unit, other.unit}
            if len(units) == 1 or units <= {"plain", "percent", "percentage_points", "points"}:
                written = [other.size * (other.sign or numeral.sign or 1)]
                if self._fits(written) or self._fits(written, _BETWEEN_UNITS.get((numeral.unit, other.unit), 1)):
                    return True
        return False

    def _fits(self, numbers: Iterable[float], scale: float = 1) -> bool:
        sign = self._numeral.sign
        return any(self._low <= (number * sign if sign else abs(number)) * scale <= self._high for number in numbers)
