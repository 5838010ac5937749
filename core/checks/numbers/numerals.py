"""Reads the measurements out of prose, each with its unit and precision, and passes over dates, IDs and names."""

import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

WrittenUnit = Literal[
    "plain", "percent", "percentage_points", "points", "sigma", "ratio", "count", "duration", "series"
]
Bound = Literal["exact", "about", "over", "under"]

SLACK = 1e-12
"""Relative room for floating-point error at the edge of a rounding interval."""
WHOLE_NUMBER_ERROR = 0.2
"""Rounding to a whole number may not change a value by more than this share: 3.4 is about 3, but 0.6 is not 1."""
_ROUND_NUMBER_ERROR = 0.1
"""How far "about 500" may be from the value, as a share of it."""


class Numeral(NamedTuple):
    text: str
    size: float
    sign: int
    """0 when none is written."""
    step: float
    """What one in the last written digit is worth."""
    unit: WrittenUnit
    noun: str
    bound: Bound
    start: int
    end: int

    @property
    def interval(self) -> tuple[float, float]:
        """The sizes that it can stand for."""
        size, step = self.size, self.step
        if not math.isfinite(size) or not step:
            return math.inf, 0.0
        if step == 1 and size >= 10 and size % 10 == 0:
            # Trailing zeros may be rounding: after a word such as "about", or in thousands that keep two digits.
            digits = f"{size:.0f}"
            zeros = len(digits) - len(digits.rstrip("0"))
            if self.bound != "exact":
                step = min(10.0**zeros, 2 * _ROUND_NUMBER_ERROR * size)
            elif size >= 1000:
                step = 10.0 ** min(zeros, len(digits) - 2)
        reach = step / 2
        if self.unit == "plain" and self.step == 1:
            reach = min(reach, size * WHOLE_NUMBER_ERROR)
        low, high = (step if self.bound == "under" else reach), (step if self.bound == "over" else reach)
        return (size - low) * (1 - SLACK), (size + high) * (1 + SLACK)


_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?"
_DIGITS = r"(?:\d{1,3}(?:[,\u202f\u2009\u00a0]\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_JOIN = r"(?: ?[-–] ?| to | and | or )"
_DIGIT = re.compile(r"[0-9]")
_REST_OF_NAME = re.compile(r"\w*(?:[-.]\d\w*)*")
_NOT_A_MEASUREMENT = re.compile(
    rf"""(?:19|20)\d\d[-‑/](?:[01]\d(?:[-‑/]\d\d)?(?:T{_CLOCK})?|[WQH]\d\d?)(?!\d)
    | {_CLOCK} | \d\d?\ ?[ap]\.?m\b
    | \d\d?/\d\d?/\d{{2,4}} | \d+(?:\.\d+){{2,}} | [1-4]Q\d* | 24/7
    | {_DAY}(?:(?:\ ?[-–]\ ?|\ to\ |\ and\ |,\ (?=\d\d?(?:,|\ and))){_DAY}){{0,4}}
      [- ](?:of\ )?{_MONTH}(?:,?[- ]\d{{4}}\b)?
    | \d+(?:\.\d+)?(?:st|nd|rd|th)\b
    | (?:80|90|95|99(?:\.\d)?)\ ?%[- ](?:confidence|interval|CI\b|credible|prediction|band|level)
    | \d+(?:[-–]\d+|\+)\W?\ (?:segment|age|cohort|group|bucket|band|year[- ]old)
    | (?=[0-9a-f]*[a-df])[0-9a-f]{{6,}}\b | \d+_\w+""",
    re.VERBOSE,
)
_DAY_OF_MONTH = re.compile(rf"{_DAY}(?:[-–]{_DAY})?(?:,? \d{{4}})?(?![\d%]|[.,]\d)|\d{{4}}\b")
_IS_MONTH = re.compile(_MONTH)
_LABEL = re.compile(r"\d+(?:[-–]\d+|\+)?(?![\d%]|[.,]\d)")
_VERSION = re.compile(r"[1-9]\d*(?:\.\w+)*(?![\d%]|\.\d)")
_NUMBER = re.compile(
    rf"({_DIGITS})(?:[eE]([-+−]?\d+)| ?[×x] ?10(?:\^([-+−]?\d+)|([⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)))?"
    r"(?:([kKMB]|bn)\b| (thousand|million|billion)\b)?"
)
_RANGE = re.compile(rf"{_JOIN}[-+−]?(?=\.?\d)")
_UNIT = re.compile(
    r"""[*`]*[-\s]?(?:
      (?P<percentage_points>pp\b|p\.p\.|ppts?\b|(?:percentage|percent|%)[- ]?(?:points?|pts?)\b|bps\b|basis[- ]points?)
    | (?P<percent>[%％]|per\ ?cent\b|pct\b)
    | (?P<sigma>σ|sigmas?\b|(?:robust\ )?(?:standard|std\.?)[- ](?:dev|err)[a-z]*|s\.?[de]s?\b|std(?:ev)?s?\b)
    | (?P<ratio>×|x\b|fold\b|times(?=\ (?:the|its|as|that|what|\w+er|more|less|usual|typical|normal)\b)
        (?!\ (?:earlier|over)))
    | (?:(?:consecutive|straight|successive|earlier|prior|previous|recent|other|peer|related|compared|identical|data
          |baseline|historical|daily|weekly|monthly|hourly|missing|such|similar|comparable|release)\ ){0,2}
      (?: (?P<points>points?|pts) | (?P<duration>(?:minute|hour|day|week|month|quarter|year)s?)
        | (?P<series>(?:segment|model|metric|peer|channel|region)s?)
        | (?P<count>(?:period|value|cycle|time|observation|reading|season|note|occasion|precedent|episode
            |move|excursion|spike|peak|window)s?))\b
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_Z_SCORE = re.compile(r"\b[zZ](?:[- ]scores?)?(?: of | is | was | ?[=:≈] ?| )[-+−]?$")
_OUT_OF = re.compile(r"(?: (?:out )?of (?:the |its )?(?:last |latest |past )?|/)(?=\d)")
_SPELLED = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SPELLED_MEASURE = re.compile(rf"(?<![-\w])({'|'.join(_SPELLED)})(?= (?:standard (?:dev|err)|consecutive))", re.I)
_SUPERSCRIPTS = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹−", "-+0123456789-")
_SEPARATORS = str.maketrans("", "", ",\u202f\u2009\u00a0")
_POWERS = {"k": 3, "K": 3, "thousand": 3, "M": 6, "million": 6, "B": 9, "bn": 9, "billion": 9}
_LABELLED = frozenset(
    {"segment", "segments", "age", "ages", "aged", "cohort", "tier", "week", "ticket", "issue", "pr", "id", "case"}
)
_VERSIONED = frozenset({"version", "release", "build", "model"})
_YEAR_WORDS = frozenset({"in", "since", "during", "until", "early", "late", "year", "fy", "summer", "winter"})
_SIZE_WORDS = re.compile(r"sample|size|record|row|typical|value|expected|limit|\bn ?=")
_YEARS = range(1990, 2041)
_BOUNDS: dict[str, Bound] = {
    **dict.fromkeys(("about", "around", "roughly", "approximately", "approx.", "nearly", "almost", "near"), "about"),
    **dict.fromkeys(("~", "≈", "some", "close to"), "about"),
    **dict.fromkeys(("over", "above", "beyond", "more than", "at least", ">", "≥"), "over"),
    **dict.fromkeys(("exceed", "exceeds", "exceeded", "exceeding", "between"), "over"),
    **dict.fromkeys(("under", "below", "within", "less than", "fewer than", "at most", "up to", "<", "≤"), "under"),
}
_UPPER_END = re.compile(r"between \S+ and$")
_LOOK_BACK = 32


def with_digits(text: str) -> str:
    """Where a number in words is surely a measurement."""
    if "standard " in text or "consecutive" in text:
        return _SPELLED_MEASURE.sub(lambda word: _as_digits(word[1]), text)
    return text


def numerals(text: str) -> Iterator[Numeral]:
    position = 0
    while digit := _DIGIT.search(text, position):
        start = digit.start()
        if text[start - 1 : start] == "." and not text[max(0, start - 2) : start - 1].strip(" (=+-−±~"):
            start -= 1
        before = text[max(0, start - _LOOK_BACK) : start]
        if skipped := _skipped(text, start, before):
            position = max(skipped.end(), digit.end())
        elif number := _NUMBER.match(text, start):
            position = number.end()
            numeral = _numeral(text, number, before)
            if not _is_year(numeral, before, text[position : position + _LOOK_BACK]):
                yield numeral
        else:
            position = digit.end()


def lone_numeral(text: str) -> Numeral | None:
    """The numeral that is the whole of a text, if it is one."""
    found = list(numerals(text))
    return found[0] if len(found) == 1 and found[0].text == text.strip() else None


def _as_digits(word: str) -> str:
    return str(_SPELLED.index(word.lower()) + 2) if word.lower() in _SPELLED else word


def _skipped(text: str, start: int, before: str) -> re.Match[str] | None:
    """The name, date or ID that these digits belong to."""
    stem = before[:-1] if before.endswith(("-", "‑")) else before
    last = stem[-1:]
    in_name = last.isascii() and (last.isalpha() or last in ("_", "#", "@"))
    if in_name and not before.endswith(("-to-", " x")):
        return _NOT_A_MEASUREMENT.match(text, start) or _REST_OF_NAME.match(text, start)
    if found := _NOT_A_MEASUREMENT.match(text, start):
        return found
    word = before[:-1].rpartition(" ")[2].lstrip("(") if last == " " else ""
    if _IS_MONTH.fullmatch(word):
        return _DAY_OF_MONTH.match(text, start)
    if before.lower().endswith(("since window ", "in window ", "reference window −")):
        return _LABEL.match(text, start)
    word = word.lower()
    if word not in _LABELLED and word not in _VERSIONED:
        return None
    label = (_LABEL if word in _LABELLED else _VERSION).match(text, start)
    return label if label and not _UNIT.match(text, label.end()) else None


def _numeral(text: str, number: re.Match[str], before: str) -> Numeral:
    digits = number[1].translate(_SEPARATORS)
    exponent = (number[2] or number[3] or number[4] or "0").translate(_SUPERSCRIPTS)
    end, scale = number.end(), number[5] or number[6]
    written_unit = found = _UNIT.match(text, end)
    joined = None if found else _RANGE.match(text, end) or _OUT_OF.match(text, end)
    if joined and (other := _NUMBER.match(text, joined.end())):
        # "3 to 5 weeks" and "1.2-1.4k" name their unit once. In "0.81 and 3 weeks" the two have nothing in common.
        found = _UNIT.match(text, other.end())
        if (joined[0].startswith(" and") and not before.endswith(("between ", "etween +", "etween -", "etween −"))) or (
            found and "." in digits and found.lastgroup in ("count", "duration", "series")
        ):
            found = None
        if joined[0] in ("-", "–") and float(digits) < float(other[1].translate(_SEPARATORS)):
            scale = scale or other[5] or other[6]
    power = float(exponent) + _POWERS.get(scale or "", 0)
    unit: WrittenUnit = found.lastgroup if found else "plain"  # type: ignore[assignment]
    noun = found[unit].lower() if found else ""
    if unit == "count" and "." in digits:
        # "The 0.066 peak" counts no peaks.
        unit, written_unit = "ratio" if noun.startswith("time") else "plain", None
    if noun.startswith("b"):
        power -= 2
    if before.endswith(("×", " x")) and not found:
        unit = "ratio"
    elif not found and _Z_SCORE.search(before):
        unit = "sigma"
    lead = before.rstrip("$€£")
    # A dash after a digit or a unit is a range, not a minus.
    signed = lead.endswith(("-", "−", "–", "‑", "+")) and not lead.endswith("+/-")
    signed = signed and not (lead[-2:-1].isalnum() or lead[-2:-1] in ("%", "×", "-"))
    mark = lead[-1] if signed else ""
    factor = 10.0**power if abs(power) < 300 else math.inf
    end = written_unit.end() if written_unit else end
    return Numeral(
        mark + text[number.start() : end],
        float(digits) * factor,
        0 if not signed else 1 if mark == "+" else -1,
        10.0 ** -len(digits.partition(".")[2]) * factor,
        unit,
        noun.removesuffix("s"),
        _bound(lead.rstrip("-−–‑+± ").lower()),
        number.start() - len(mark),
        end,
    )


def _bound(lead: str) -> Bound:
    if _UPPER_END.search(lead):
        return "under"
    words = lead.replace("(", " ").rsplit(" ", 2)
    return _BOUNDS.get(words[-1]) or _BOUNDS.get(" ".join(words[-2:])) or _BOUNDS.get(lead[-1:], "exact")


def _is_year(numeral: Numeral, before: str, after: str) -> bool:
    """2025 is a year, unless it stands beside a word that makes it a size."""
    if len(numeral.text) != 4 or not numeral.text.isdigit() or numeral.size not in _YEARS or numeral.unit != "plain":
        return False
    if before.rstrip().rpartition(" ")[2].lower() in _YEAR_WORDS:
        return True
    return not _SIZE_WORDS.search(before.lower()) and not after.startswith((" record", " row", " sample", " request"))
