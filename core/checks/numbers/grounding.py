"""Whether each number in a finding's prose is one that its cited evidence supports."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import own_words, statements
from casebench.core.checks.numbers.bindings import Binder, Claimed, lettered
from casebench.core.checks.numbers.measurements import Candidates, Measurements, declared_as, period_length
from casebench.core.checks.numbers.numerals import SLACK, WHOLE_NUMBER_ERROR, Numeral, numerals
from casebench.core.checks.submission import Fault, Submission
from casebench.evidence.analysis.rule_baseline import RULE_SIGMAS
from casebench.evidence.items import EvidenceItem
from casebench.evidence.kinds import topics
from casebench.evidence.kinds.topics import Topic

_TELLING = 100
"""A numeral of three digits or more rarely equals a single value by chance, so it needs no topic."""
_LONG_LIST = 4
_SMALL = 20
"""Nearly every whole number below this is the rounding of something in a long list."""
_ROUND_NUMBER_ERROR = 0.1
"""How far "about 500" may be from the value, as a share of it."""
_SHOWN_CHARACTERS = 40
_OCCURRENCES = ("move", "excursion", "spike", "precedent", "episode", "occasion", "window", "note")
_AS_SPACES = str.maketrans("_-–", "   ")
_HAS_DIGIT = re.compile(r"\d")
_BETWEEN_UNITS = {("percent", "plain"): 100, ("percentage_points", "plain"): 100, ("plain", "percent"): 0.01}
_OF_BELIEF = re.compile(r"confiden|probab|likel|chance|\bsure\b|certain|odds|\bp ?[=≈]")
_OF_THE_RULE = re.compile(r"rule|threshold|sigma|σ|check|limit|band|or more|trigger|trip")
_OF_A_MOVE = re.compile(r"\b(?:by|fell|rose|dropped|gained|lost|up|down|below|above|drop|rise|fall|decline)\b")


class _Case(NamedTuple):
    """What a text may draw on without citing it."""

    metric: str
    cadence: str
    others: set[str]
    beliefs: list[float]


def ungrounded_numbers(submission: Submission, finding: Finding, cited: Sequence[EvidenceItem]) -> Iterator[Fault]:
    snapshot = next((item.values for item in submission.evidence if item.kind == "metric_snapshot"), {})
    beliefs = [finding.confidence_score, *(hypothesis.probability for hypothesis in finding.hypotheses)]
    metric = submission.question.key.metric.lower()
    others = {name for names in declared_as("series", submission.evidence) for name in names}
    case = _Case(metric, snapshot.get("cadence", ""), others, beliefs)
    names = _names_with_digits(submission, case.others)
    quoted = {quote.field for quote in finding.supporting_evidence}
    # Most numerals are bound, and then the wide pool is never built.
    measured, binder = cache(lambda: Measurements(cited, quoted)), Binder(cited, quoted)
    for text in statements(finding):
        plain = _without(names, own_words(text, cited))
        reading, named = _Reading(text.lower(), measured, case), binder.named_in(plain)
        for numeral in numerals(plain):
            if claimed := binder.bind(numeral, named):
                if not reading.agrees(numeral, claimed):
                    yield Fault(f"“{numeral.text[:_SHOWN_CHARACTERS]}” differs from the cited evidence.", text)
            elif not reading.supports(numeral):
                yield Fault(f"“{numeral.text[:_SHOWN_CHARACTERS]}” matches nothing in the cited evidence.", text)


class _Reading:
    """One text, in lower case, against the numbers that could support its numerals."""

    def __init__(self, text: str, measure: Callable[[], Measurements], case: _Case) -> None:
        self._text, self._measure, self._case = text, measure, case

    @property
    def _measured(self) -> Measurements:
        return self._measure()

    def supports(self, numeral: Numeral) -> bool:
        if not math.isfinite(numeral.size):
            return False
        return self._is_measured(numeral) or self._is_belief(numeral) or self._is_written(numeral)

    def agrees(self, numeral: Numeral, claimed: Claimed) -> bool:
        """With the fields that its words name, and no others."""
        if not math.isfinite(numeral.size):
            return False
        numbers: Candidates = [((value,), None) for value in claimed.values]
        if numeral.unit == "duration":
            return self._fits(numeral, numbers, period_length(self._case.cadence, numeral.noun) or 1)
        if numeral.unit == "percent":
            relative: Candidates = [([value / abs(base) for value in claimed.values], None) for base in claimed.bases]
            return self._fits(numeral, numbers + relative, 100) or (
                not claimed.is_share and self._in_percent and self._fits(numeral, numbers)
            )
        if numeral.unit == "count" and numeral.before.endswith(" over "):
            # "Over 3 periods" is a span, not more than three.
            numeral = numeral._replace(bound="exact")
        return self._fits(numeral, numbers) or (numeral.unit == "sigma" and self._is_yardstick(numeral))

    @property
    def _in_percent(self) -> bool:
        return self._measured.may_be_in_percent or "pct" in self._case.metric or "percent" in self._case.metric

    def _is_measured(self, numeral: Numeral) -> bool:
        measured, text, fits, whole = self._measured, self._text, self._fits, numeral.step >= 1
        match numeral.unit:
            case "sigma":
                return fits(numeral, measured.sigmas) or self._is_yardstick(numeral)
            case "percent":
                return self._is_percentage(numeral) or fits(numeral, measured.relative_changes, 100)
            case "percentage_points":
                return self._is_percentage(numeral)
            case "ratio":
                return self._is_ratio(numeral)
            case "series":
                return fits(numeral, measured.series_counts)
            case "points" if not whole or _OF_A_MOVE.search(text):
                return fits(numeral, measured.counts) or self._is_percentage(numeral) or self._is_amount(numeral)
            case "count" if numeral.noun in _OCCURRENCES:
                return fits(numeral, measured.tallies)
            case "count" | "points":
                return fits(numeral, measured.counts) or (
                    numeral.noun == "time" and not whole and self._is_ratio(numeral)
                )
            case "duration":
                is_the_metric = not whole or numeral.noun in self._case.metric
                spans = measured.durations(self._case.cadence, numeral.noun)
                return fits(numeral, spans) or (is_the_metric and self._is_amount(numeral))
        return (
            self._is_amount(numeral)
            or fits(numeral, measured.counts + measured.shares)
            or (topics.SCORE.search(text) is not None and fits(numeral, measured.sigmas))
            or fits(numeral, measured.ratios if "ratio" in text else measured.given_ratios)
        )

    def _is_amount(self, numeral: Numeral, scale: float = 1) -> bool:
        measured = self._measured
        return self._fits(numeral, measured.amounts, scale) or self._fits(numeral, measured.differences, scale)

    def _is_percentage(self, numeral: Numeral) -> bool:
        """A share, or a value in the metric's own unit, which is a fraction or a percentage already."""
        if self._fits(numeral, self._measured.shares, 100):
            return True
        in_percent = self._in_percent
        if in_percent and self._is_amount(numeral):
            return True
        return (not in_percent or numeral.size >= 100) and self._is_amount(numeral, 100)

    def _is_ratio(self, numeral: Numeral) -> bool:
        """A multiple of the usual spread is a number of standard deviations."""
        of_noise = any(word in self._text for word in ("spread", "noise", "standard"))
        return self._fits(numeral, self._measured.ratios) or (of_noise and self._fits(numeral, self._measured.sigmas))

    def _is_yardstick(self, numeral: Numeral) -> bool:
        """The three-sigma rule, or a customary line that a cited value does lie within or beyond."""
        if numeral.size not in (1, 2, RULE_SIGMAS) or numeral.step != 1:
            return False
        if numeral.size == RULE_SIGMAS and _OF_THE_RULE.search(self._text):
            return True
        sizes = [abs(value) for values, topic in self._measured.sigmas if self._is_about(topic) for value in values]
        if numeral.bound == "under":
            return any(size <= numeral.size for size in sizes)
        return numeral.bound == "over" and any(size >= numeral.size for size in sizes)

    def _is_written(self, numeral: Numeral) -> bool:
        for other in self._measured.in_texts:
            # A note's "lowers it by 0.02" is fairly reported as -0.02.
            written: Candidates = [((other.size * (other.sign or numeral.sign or 1),), None)]
            scale = _BETWEEN_UNITS.get((numeral.unit, other.unit), 1)
            comparable = numeral.unit != "sigma" or other.unit == "sigma"
            if comparable and (self._fits(numeral, written) or self._fits(numeral, written, scale)):
                return True
        return False

    def _is_belief(self, numeral: Numeral) -> bool:
        if numeral.unit not in ("plain", "percent") or not _OF_BELIEF.search(self._text):
            return False
        return self._fits(numeral, [(self._case.beliefs, None)], 100 if numeral.unit == "percent" else 1)

    def _fits(self, numeral: Numeral, numbers: Candidates, scale: float = 1) -> bool:
        low, high = _interval(numeral)
        low, high = low / scale * (1 - SLACK), high / scale * (1 + SLACK)
        sign, bare = numeral.sign, numeral.unit == "plain" and numeral.step >= 1 and numeral.size < _SMALL
        for values, topic in numbers:
            for value in values:
                if low <= (value * sign if sign else abs(value)) <= high:
                    by_chance = bare and len(values) >= _LONG_LIST and abs(value) != numeral.size
                    telling = len(values) == 1 and numeral.size >= _TELLING * numeral.step
                    if telling or (not by_chance and self._is_about(topic)):
                        return True
        return False

    def _is_about(self, topic: Topic | None) -> bool:
        if topic is None or topic.search(self._text):
            return True
        words = self._text.translate(_AS_SPACES)
        return topic is topics.OTHERS and any(name.lower().translate(_AS_SPACES) in words for name in self._case.others)


def _interval(numeral: Numeral) -> tuple[float, float]:
    """The sizes that a numeral can stand for."""
    size, step = numeral.size, numeral.step
    if step == 1 and size >= 10 and size % 10 == 0:
        # Trailing zeros may be rounding: after a word such as "about", or in thousands that keep two digits.
        digits = f"{size:.0f}"
        zeros = len(digits) - len(digits.rstrip("0"))
        if numeral.bound != "exact":
            step = min(10.0**zeros, 2 * _ROUND_NUMBER_ERROR * size)
        elif size >= 1000:
            step = 10.0 ** min(zeros, len(digits) - 2)
    reach = step / 2
    if numeral.unit == "plain" and numeral.step == 1:
        reach = min(reach, size * WHOLE_NUMBER_ERROR)
    return size - (step if numeral.bound == "under" else reach), size + (step if numeral.bound == "over" else reach)


def _names_with_digits(submission: Submission, others: set[str]) -> list[str]:
    """Longest first. A name that is only a number is left in, or it would hide that number everywhere."""
    owners = (item.values["owner"] for item in submission.evidence if "owner" in item.values)
    names = {*submission.question.key, *others, *owners}
    found = {name for name in names if _HAS_DIGIT.search(name) and not name.replace(".", "").isdigit()}
    spellings = found | {name.replace("-", "–") for name in found} | {name.replace("_", " ") for name in found}
    return sorted(spellings, key=lambda name: (-len(name), name))


def _without(names: Sequence[str], text: str) -> str:
    for name in names:
        if name in text:
            text = re.sub(rf"(?<![\w.]){re.escape(name)}(?!\w|\.\d)", lambda found: lettered(found[0]), text)
    return text
