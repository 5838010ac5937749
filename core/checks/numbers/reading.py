"""Which figures a numeral can stand for, going by its unit and by what each figure's field declares."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from casebench.core.checks.numbers.figures import Declared, Held
from casebench.core.checks.numbers.numerals import Numeral
from casebench.core.checks.numbers.phrases import Phrase
from casebench.core.checks.numbers.prose import Grounds
from casebench.data import clock
from casebench.evidence.kinds import KINDS, topics

_TELLING = 100
"""Three digits rarely equal one of a short list by chance, nor two a kind's main values, so those need no topic."""
_LONG_LIST = 4
_ONE, _HUNDRED, _EITHER = (1,), (100,), (1, 100)
_SCALES: dict[str, dict[str, Sequence[float]]] = {
    "plain": dict.fromkeys(("count", "periods", "share", "correlation", "sigma", "score", "ratio"), _ONE)
    | {"amount": _EITHER},
    "sigma": dict.fromkeys(("sigma", "score"), _ONE),
    "percent": dict.fromkeys(("share", "correlation", "relative", "ratio"), _HUNDRED) | {"amount": _EITHER},
    "percentage_points": {"share": _HUNDRED, "amount": _EITHER},
    "points": {"count": _ONE, "periods": _ONE, "share": _HUNDRED, "amount": _EITHER},
    "ratio": dict.fromkeys(("ratio", "sigma"), _ONE),
    "count": dict.fromkeys(("count", "periods"), _ONE),
    "series": {},
}
"""For each way to write a number, the units that can be written so, and what a figure is then multiplied by."""
_OCCURRENCES = ("move", "excursion", "spike", "precedent", "episode", "occasion", "window", "note")
_OF_RATIOS = re.compile(r"ratio|times|multiple|factor|scatter")
_OF_ERRORS = re.compile(r"err|^s\.?e")
_IN_HUNDREDTHS = re.compile(r"percent|%|in (?:every )?100|per 100|\bpp\b|\d[- ]point")
_OF_OCCASIONS = re.compile(r"earlier|previous|prior|outside|breach|past|last|each|limit|floor|ceiling|listed")

Match = tuple[Declared, float]


class Matcher:
    def __init__(self, phrase: Phrase) -> None:
        self.phrase, self._numeral, self._sentence = phrase, phrase.numeral, phrase.sentence
        self._case = phrase.sentence.case
        self.scales = _scales(self._numeral, self._case)

    @cached_property
    def matches(self) -> list[Match]:
        """Those that are quoted, if any is. But a percentage is as likely to have been worked out."""
        quoted = [] if self._numeral.unit == "percent" else list(self.among(self._case.figures.quoted))
        return quoted or list(self.search())

    def search(self) -> Iterator[Match]:
        figures = self._case.figures
        yield from self.among(figures.given)
        yield from self.among(figures.derived)

    def among(self, candidates: Iterable[Held], slack: float = 0) -> Iterator[Match]:
        return (
            (each.of, number)
            for each, place, number, scale in self.equals(candidates, slack)
            if self._is_meant(each, place, number, scale)
        )

    def equals(self, candidates: Iterable[Held], slack: float = 0) -> Iterator[tuple[Held, int, float, float]]:
        """Whatever the words say: each figure, the place and the number in it, and the scale at which it is equal."""
        sign, low, high = self._numeral.sign, self.phrase.low - slack, self.phrase.high + slack
        for each in candidates:
            for scale in self.scales.get(each.of.unit, ()):
                for place, number in enumerate(each.numbers):
                    if number is not None and low <= (number * sign if sign else abs(number)) * scale <= high:
                        yield each, place, number, scale

    @cached_property
    def named(self) -> list[Declared]:
        """The fields whose name stands right beside it."""
        phrase, numeral = self.phrase, self._numeral
        if numeral.unit not in ("plain", "percent", "sigma") or topics.SAMPLE[0].match(phrase.after, 1):
            return []
        found = [
            of
            for of in self._case.figures.called(phrase.naming)
            if of.unit in self.scales
            and (of.role == "level" or numeral.unit != "percent")
            and (of.role != "level" or not phrase.is_a_distance)
            and (of.unit == "sigma") == (numeral.unit == "sigma")
        ]
        return [] if found and any(each.start < numeral.start for each in self._sentence.mentions) else found

    def is_on_scale(self, each: Held, place: int, scale: float) -> bool:
        """A metric may be a fraction that is written as a percentage, or be a percentage already."""
        unit, metric = self._numeral.unit, self._case.metric
        if each.of.unit != "amount" or unit == "duration":
            return True
        if each.in_rows:
            large = abs(self._case.tables[each.of.kind].get("latest_values", each.numbers)[place] or 0) > 1
        else:
            large = self._case.figures.runs_above_one or "pct" in metric or "percent" in metric
        if unit in ("percent", "percentage_points"):
            return scale == (1 if large else 100) or scale == 100 <= self._numeral.size
        return scale == 1 or not (large or (unit == "plain" and not _IN_HUNDREDTHS.search(self._sentence.text)))

    def _is_meant(self, each: Held, place: int, number: float, scale: float) -> bool:
        if each.of in self.named:
            return self.is_on_scale(each, place, scale)
        if self.named and not self._outweighs_the_name(each):
            return False
        return self._suits(each, place, abs(number), scale) and self._bears(each, place)

    def _outweighs_the_name(self, each: Held) -> bool:
        """Names are easily misread, so one is decisive only against a short numeral, or a field with another name."""
        if self._is_singled_out(each) and each.of.role != "size":
            return self._is_in_its_unit(each.of.unit) and (each.of.role == "change" or len(each.numbers) == 1)
        others = (other for other in self._case.figures.own.values() if other.of.called)
        return self._is_precise(each) and not each.derived and not any(self.equals(others))

    def _is_singled_out(self, each: Held) -> bool:
        return each.of.topic not in ((), topics.MOVE) and not each.derived and self._sentence.is_about(each.of.topic)

    def _is_precise(self, each: Held) -> bool:
        """Counts bunch among the small numbers, so they take a digit more."""
        is_a_count = self._numeral.step == 1 and each.of.unit != "amount"
        return self._numeral.size >= _TELLING * self._numeral.step * (10 if is_a_count else 1)

    def _suits(self, each: Held, place: int, size: float, scale: float) -> bool:
        """Whether a figure of this sort can be written so."""
        numeral, phrase, of = self._numeral, self.phrase, each.of
        is_whole = of.unit in ("count", "periods") and numeral.unit != "duration" and size % 1 == 0
        if is_whole and numeral.step < 1 and not each.quoted:
            return False
        if numeral.size == 0 and of.topic and not (size or each.quoted or self._is_in_clause(of)):
            # Most cases hold many zeros.
            return False
        if numeral.unit == "plain" and numeral.step == 1 and numeral.size < 10 and size * scale != numeral.size:
            # Nearly every small whole number is the rounding of something.
            return (numeral.bound != "exact" or phrase.is_a_distance) and self.is_on_scale(each, place, scale)
        if not self._plays_its_role(each) or (of.ranked and place and phrase.is_the_largest):
            return False
        match of.unit, numeral.unit:
            case "elapsed", _:
                return phrase.is_elapsed_time
            case "count", "duration":
                return _OF_OCCASIONS.search(self._sentence.text) is not None
            case "ratio", "percent":
                return phrase.after.startswith(" of")
            case "ratio", "plain":
                return each.quoted or _OF_RATIOS.search(self._sentence.text) is not None
            case "sigma", "ratio":
                return self._sentence.is_about(topics.SPREAD)
        return self.is_on_scale(each, place, scale)

    def _is_in_clause(self, of: Declared) -> bool:
        return all(word.search(self._sentence.text, *self._sentence.clause(self._numeral.start)) for word in of.topic)

    def _plays_its_role(self, each: Held) -> bool:
        phrase, of = self.phrase, each.of
        if of.role == "level":
            return not phrase.is_a_distance or (self._is_precise(each) and (each.quoted or len(each.numbers) == 1))
        if of.unit not in ("amount", "relative") or (of.role == "change" and self._is_singled_out(each)):
            return True
        if of.role == "size":
            return not phrase.is_a_level
        return not phrase.is_a_level and (phrase.may_be_a_change or not each.derived)

    def _bears(self, each: Held, place: int) -> bool:
        """Whether the sentence is about this figure, or the numeral could hardly equal it by chance."""
        numeral, sentence, of, precise = self._numeral, self._sentence, each.of, self._is_precise(each)
        if each.in_rows and not self._is_of_row(each, place):
            return False
        crowded = of.ranked or (each.in_rows and of.unit == "score")
        if not (each.quoted or (precise and not crowded) or self._is_in_its_unit(of.unit)):
            return False
        if (
            numeral.unit in ("percent", "ratio")
            and of.kind != "data_quality"
            and not KINDS[of.kind].asked
            and self.phrase.is_of_records
        ):
            return False
        kind = KINDS[of.kind]
        alone = len(each.numbers) == 1 and of.topic == kind.topic and not kind.rows
        telling = not each.derived and (
            len(each.numbers) < _LONG_LIST if precise else alone and numeral.size >= 10 * numeral.step
        )
        if telling or each.quoted or sentence.is_about(of.topic, numeral.end if of.unit == "sigma" else None):
            return True
        if of.ranked or not (precise or (each.derived and of.role == "size" and sentence.is_about(of.topic[-1:]))):
            return False
        return all(any(earlier.is_about((word,)) for earlier in sentence.with_earlier()) for word in of.topic)

    def _is_of_row(self, each: Held, row: int) -> bool:
        """The surer the match, the further back the series may have been named."""
        numeral, precise = self._numeral, self._is_precise(each)
        backed = each.quoted or (precise and self._is_singled_out(each))
        for sentence in self._sentence.with_earlier():
            mentions = [mention for mention in sentence.mentions if mention.kind == each.of.kind]
            if any(mention.row in (row, None) for mention in mentions):
                return True
            if sentence is not self._sentence:
                if not (precise or backed):
                    return False
            elif any(mention.start < numeral.start for mention in mentions) and not (precise and backed):
                return False
        return backed or numeral.size >= 10 * _TELLING * numeral.step

    def _is_in_its_unit(self, unit: str) -> bool:
        """A bare number is a sigma or a score only in a sentence that speaks of one."""
        if self._numeral.unit == "sigma":
            return not self._numeral.noun or (unit == "score") == bool(_OF_ERRORS.search(self._numeral.noun))
        if unit in ("sigma", "score"):
            return self._sentence.is_about(topics.SCORE if unit == "score" else topics.SPREAD)
        return True


def _scales(numeral: Numeral, case: Grounds) -> Mapping[str, Sequence[float]]:
    if numeral.unit != "duration":
        return {"count": _ONE} if numeral.noun in _OCCURRENCES else _SCALES[numeral.unit]
    # 14 daily periods are 14 days or 2 weeks, not 14 weeks.
    length, period = clock.span_of(numeral.noun) or math.nan, clock.span_of(case.cadence)
    spans = {"elapsed": (1 / length,), "periods": (period / length if period else 1,), "count": _ONE}
    return spans | {"amount": _ONE} if numeral.step < 1 or numeral.noun in case.metric else spans
