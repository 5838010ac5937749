"""Whether each number in a finding's prose is one that its cited evidence supports."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from casebench.core.checks.numbers.phrases import Phrase
from casebench.core.checks.numbers.prose import Sentence
from casebench.core.checks.numbers.reading import Matcher
from casebench.core.checks.submission import Fault
from casebench.evidence.analysis.rule_baseline import RULE_SIGMAS

_BY_CHANCE = 0.08
"""The share of numbers of a size that may equal some figure, for such a match to count with no word to back it."""
_SLIP = 3
"""In units of the last digit."""
_SHOWN_CHARACTERS = 40
_BETWEEN_UNITS = {("percent", "plain"): 100, ("percentage_points", "plain"): 100, ("plain", "percent"): 0.01}
_OF_BELIEF = re.compile(r"confiden|probab|likel|chance|\bsure\b|certain|odds|\bp ?[=≈]")
_OF_THE_RULE = re.compile(r"rule|threshold|check|limit|band|or more|trigger|trip|alert|alarm")
_PER_HUNDRED = re.compile(r"\b(?:in|in every|out of|out of every|per) $")
_EVERY_ONE = re.compile(r"\b(?:all|each of)(?: of)?(?: the)? $")
_A_STREAK = re.compile(r" (?:consecutive|successive|straight) (?:\w+ )?(?:ris|fall|declin|drop|increas|decreas)")


def ungrounded_numbers(sentences: Iterable[Sentence]) -> Iterator[Fault]:
    readings = [Matcher(Phrase(numeral, sentence)) for sentence in sentences for numeral in sentence.numerals]
    unquoted = [each for each in readings if not any(each.among(each.phrase.sentence.case.figures.quoted))]
    for reading in unquoted:
        numeral, statements = reading.phrase.numeral, reading.phrase.sentence.statements
        supported = any(reading.search()) or (not reading.named and _is_otherwise_fair(reading))
        # From a writer who quotes every other number, one that is nearly a quoted value is a slip.
        if not supported or (len(unquoted) == 1 and _is_nearly_quoted(reading)):
            how = "differs from" if supported or reading.named else "matches nothing in"
            reason = f"“{numeral.text[:_SHOWN_CHARACTERS]}” {how} the cited evidence."
            yield from (Fault(reason, statement) for statement in statements)


def _is_nearly_quoted(reading: Matcher) -> bool:
    """But for its last digit, or its sign."""
    numeral, sentence = reading.phrase.numeral, reading.phrase.sentence
    if any(not of.topic and of.role == "level" for of, _ in reading.matches) and not reading.phrase.is_a_level:
        return False
    quotes, flipped = sentence.case.figures.quoted, Matcher(Phrase(numeral._replace(sign=-numeral.sign), sentence))
    return numeral.step < numeral.size / 10 and any(
        chain(reading.among(quotes, _SLIP * numeral.step), flipped.among(quotes))
    )


def _is_otherwise_fair(reading: Matcher) -> bool:
    phrase = reading.phrase
    return (
        _is_tally(phrase)
        or _is_yardstick(phrase)
        or _is_belief(phrase)
        or _is_no_accident(reading)
        or _is_in_a_note(phrase)
    )


def _is_no_accident(reading: Matcher) -> bool:
    """It equals a figure that its words do not point to, where few numbers of its size would equal any."""
    phrase, numeral = reading.phrase, reading.phrase.numeral
    sizes = [
        abs(number) * scale
        for each in phrase.sentence.case.figures.given
        if (each.of.role != "level" or len(each.numbers) == 1) and not (each.in_rows and phrase.sentence.mentions)
        if not each.of.ranked and each.of.unit not in ("count", "periods")
        for scale in reading.scales.get(each.of.unit, ())
        for place, number in enumerate(each.numbers)
        if number and number * numeral.sign >= 0
        if reading.is_on_scale(each, place, scale)
    ]
    if not numeral.size or not any(phrase.low <= size <= phrase.high for size in sizes):
        return False
    low, high = numeral.size / 2, 2 * numeral.size
    nearby = {round(size / numeral.step) for size in sizes if low <= size <= high}
    return len(nearby) * (phrase.high - phrase.low) <= _BY_CHANCE * (high - low)


def _is_tally(phrase: Phrase) -> bool:
    """Of series, or of the steps between recent values. And the 100 of "61 in every 100"."""
    case = phrase.sentence.case
    if phrase.numeral.unit != "series":
        if _A_STREAK.match(phrase.after):
            return any(map(phrase.fits, case.figures.streaks))
        return phrase.numeral.size == 100 and _PER_HUNDRED.search(phrase.before) is not None
    if not _EVERY_ONE.search(phrase.before):
        return any(map(phrase.fits, case.figures.series_counts))
    kinds = {mention.kind for mention in phrase.sentence.mentions} or case.tables
    return any(phrase.fits(case.tables[kind].get("compared", 0) + own) for kind in kinds for own in (0, 1))


def _is_yardstick(phrase: Phrase) -> bool:
    """The three-sigma rule, or a customary line that a cited value does lie within or beyond."""
    numeral, sentence = phrase.numeral, phrase.sentence
    if numeral.unit not in ("sigma", "plain") or numeral.size not in (1, 2, RULE_SIGMAS) or numeral.step != 1:
        return False
    if numeral.size == RULE_SIGMAS and ("chance" in sentence.text or _OF_THE_RULE.search(sentence.text)):
        return numeral.unit == "sigma" or "chance" in sentence.text
    sizes = [
        abs(number)
        for of, numbers, *_ in sentence.case.figures.given
        if numeral.unit == "sigma" and of.unit in ("sigma", "score") and sentence.is_about(of.topic)
        for number in numbers
        if number is not None
    ]
    if numeral.bound == "under":
        return any(size <= numeral.size for size in sizes)
    return numeral.bound == "over" and any(size >= numeral.size for size in sizes)


def _is_belief(phrase: Phrase) -> bool:
    if phrase.numeral.unit not in ("plain", "percent") or not _OF_BELIEF.search(phrase.sentence.text):
        return False
    scale = 100 if phrase.numeral.unit == "percent" else 1
    return any(phrase.fits(belief * scale) for belief in phrase.sentence.case.beliefs)


def _is_in_a_note(phrase: Phrase) -> bool:
    """Its "lowers it by 0.02" is fairly reported as -0.02."""
    numeral = phrase.numeral
    for other in phrase.sentence.case.figures.in_texts:
        units, written = {numeral.unit, other.unit}, other.size * (other.sign or numeral.sign or 1)
        comparable = len(units) == 1 or units <= {"plain", "percent", "percentage_points", "points"}
        scales = (1, _BETWEEN_UNITS.get((numeral.unit, other.unit), 1))
        if comparable and numeral.size and any(phrase.fits(written * scale) for scale in scales):
            return True
    return False
