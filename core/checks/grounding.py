"""Whether each number in a finding's prose is one that its cited evidence supports."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import statements
from casebench.core.checks.figures import SLACK, WHOLE_NUMBER_ERROR, Figure, figures
from casebench.core.checks.measurements import Measurements, Numbers
from casebench.core.checks.submission import Fault, Submission
from casebench.evidence.current import RULE_SIGMAS
from casebench.evidence.items import EvidenceItem

_SMALL = 20
"""Nearly every whole number below this is the rounding of something in a long list."""
_ROUND_NUMBER_ERROR = 0.1
"""How far "about 500" may be from the value, as a share of it."""
_SHOWN_CHARACTERS = 40
_NAME_FIELDS = ("segments", "metrics", "models")
_AS_SPACES = str.maketrans("_-–", "   ")
_HAS_DIGIT = re.compile(r"\d")
_OF_THE_PAST = re.compile(
    r"recent|earl|prior|previous|preced|histor|before|past|last|ago|peak|larg|high|low(?:est)?\b|rang|between|from"
    r"|values|readings|since|until|then|around|seen|record|reach|worst|big|m(?:ax|in)imum|→"
)
_OF_OTHERS = re.compile(r"segment|other|peer|related|models|metrics|compar|cohort|group|gap|elsewhere|overall")
_OF_BELIEF = re.compile(r"confiden|probab|likel|chance|\bsure\b|certain|odds|\bp ?[=≈]")
_OF_THE_RULE = re.compile(r"rule|threshold|sigma|σ|check|limit|band|or more|trigger|trip")
_OF_A_MOVE = re.compile(r"\b(?:by|fell|rose|dropped|gained|lost|up|down|below|above|drop|rise|fall|decline)\b")


def ungrounded_numbers(submission: Submission, finding: Finding, cited: Sequence[EvidenceItem]) -> Iterator[Fault]:
    others = _compared_names(submission)
    names = _names_with_digits(submission, others)
    support = _Support(submission, finding, Measurements(cited), others)
    for text in statements(finding):
        lowered = text.lower()
        for figure in figures(_without(names, text)):
            if not support.covers(figure, lowered):
                yield Fault(f"“{figure.text[:_SHOWN_CHARACTERS]}” matches nothing in the cited evidence.", text)


class _Support:
    def __init__(self, submission: Submission, finding: Finding, measured: Measurements, others: set[str]) -> None:
        self._others = others
        self._measured = measured
        self._metric = submission.question.key.metric.lower()
        self._beliefs = [finding.confidence_score, *(hypothesis.probability for hypothesis in finding.hypotheses)]
        snapshots = (item.values for item in submission.evidence if item.kind == "metric_snapshot")
        self._cadence = str(next(snapshots, {}).get("cadence", ""))

    def covers(self, figure: Figure, text: str) -> bool:
        if not math.isfinite(figure.size):
            return False
        return self._is_measured(figure, text) or self._is_written(figure) or self._is_belief(figure, text)

    def _is_measured(self, figure: Figure, text: str) -> bool:
        measured, whole = self._measured, figure.step >= 1
        match figure.unit:
            case "sigma":
                return self._among(figure, measured.sigmas, text) or self._is_yardstick(figure, text)
            case "percent":
                shares = measured.shares + measured.relative_changes
                return self._is_percentage(figure, text) or _fits(figure, shares, 100)
            case "percentage_points":
                return self._is_percentage(figure, text) or _fits(figure, measured.shares, 100)
            case "ratio":
                # "4 times the usual spread" is a number of standard deviations.
                of_noise = any(word in text for word in ("spread", "noise", "standard"))
                return _fits(figure, measured.ratios) or (of_noise and self._among(figure, measured.sigmas, text))
            case "series":
                return _fits(figure, measured.series_counts)
            case "points" if not whole or _OF_A_MOVE.search(text):
                in_hundredths = not measured.may_be_in_percent and _fits(figure, self._changes(), 100)
                return _fits(figure, measured.counts) or in_hundredths or _fits(figure, self._changes())
            case "count" | "points":
                as_ratio = figure.noun == "time" and not whole and _fits(figure, measured.ratios)
                return _fits(figure, measured.counts) or as_ratio
            case "duration":
                if _fits(figure, measured.durations(self._cadence, figure.noun)):
                    return True
                return (not whole or figure.noun in self._metric) and self._is_amount(figure, text)
        return (
            self._is_amount(figure, text)
            or self._among(figure, measured.sigmas, text)
            or _fits(figure, measured.counts + measured.shares)
            or ("ratio" in text and _fits(figure, measured.ratios))
            or self._is_yardstick(figure, text)
        )

    def _changes(self) -> list[float]:
        return self._measured.amounts.single + self._measured.differences

    def _is_amount(self, figure: Figure, text: str, scale: float = 1) -> bool:
        measured = self._measured
        return self._among(figure, measured.amounts, text, scale) or _fits(figure, measured.differences, scale)

    def _is_percentage(self, figure: Figure, text: str) -> bool:
        """A value in the metric's own unit, which is a fraction or a percentage already."""
        in_percent = self._measured.may_be_in_percent or "pct" in self._metric or "percent" in self._metric
        return self._is_amount(figure, text, 100) or (in_percent and self._is_amount(figure, text))

    def _is_yardstick(self, figure: Figure, text: str) -> bool:
        """The three-sigma rule, or a customary line that a cited value does lie within or beyond."""
        if figure.size == RULE_SIGMAS and figure.step == 1 and figure.unit == "sigma" and _OF_THE_RULE.search(text):
            return True
        if figure.unit != "sigma" or figure.size not in (1, 2, RULE_SIGMAS) or figure.step != 1:
            return False
        sigmas = self._measured.sigmas
        sizes = [abs(value) for value in sigmas.single + sigmas.elsewhere]
        if figure.bound == "under":
            return any(size <= figure.size for size in sizes)
        return figure.bound == "over" and any(size >= figure.size for size in sizes)

    def _is_written(self, figure: Figure) -> bool:
        written = (w for w in self._measured.in_texts if figure.unit != "sigma" or w.unit == "sigma")
        for other in written:
            # A note's "lowers it by 0.02" is fairly reported as -0.02.
            value = other.size * (other.sign or figure.sign or 1)
            scale = {("percent", "plain"): 100, ("plain", "percent"): 0.01}.get((figure.unit, other.unit), 1)
            if _fits(figure, [value]) or _fits(figure, [value], scale):
                return True
        return False

    def _is_belief(self, figure: Figure, text: str) -> bool:
        if figure.unit not in ("plain", "percent") or not _OF_BELIEF.search(text):
            return False
        return _fits(figure, self._beliefs, 100 if figure.unit == "percent" else 1)

    def _among(self, figure: Figure, numbers: Numbers, text: str, scale: float = 1) -> bool:
        if _fits(figure, numbers.single, scale):
            return True
        if figure.unit == "plain" and figure.step >= 1 and figure.size < _SMALL:
            figure = figure._replace(step=0.0)
        return (
            _fits(figure, numbers.listed, scale)
            or (_fits(figure, numbers.past, scale) and _OF_THE_PAST.search(text) is not None)
            or (_fits(figure, numbers.elsewhere, scale) and self._speaks_of_others(text))
        )

    def _speaks_of_others(self, text: str) -> bool:
        words = text.translate(_AS_SPACES)
        return bool(_OF_OTHERS.search(text)) or any(
            name.lower().translate(_AS_SPACES) in words for name in self._others
        )


def _fits(figure: Figure, values: Iterable[float], scale: float = 1) -> bool:
    low, high = _interval(figure)
    low, high = low / scale * (1 - SLACK), high / scale * (1 + SLACK)
    if figure.sign:
        return any(low <= value * figure.sign <= high for value in values)
    return any(low <= abs(value) <= high for value in values)


def _interval(figure: Figure) -> tuple[float, float]:
    """The sizes that a figure can stand for."""
    size, step = figure.size, figure.step
    if step == 1 and size >= 10 and size % 10 == 0:
        # Trailing zeros may be rounding: after a word such as "about", or in thousands that keep two digits.
        digits = f"{size:.0f}"
        zeros = len(digits) - len(digits.rstrip("0"))
        if figure.bound != "exact":
            step = min(10.0**zeros, 2 * _ROUND_NUMBER_ERROR * size)
        elif size >= 1000:
            step = 10.0 ** min(zeros, len(digits) - 2)
    reach = step / 2
    if figure.unit == "plain" and figure.step == 1:
        reach = min(reach, size * WHOLE_NUMBER_ERROR)
    return size - (step if figure.bound == "under" else reach), size + (step if figure.bound == "over" else reach)


def _compared_names(submission: Submission) -> set[str]:
    tables = (item.values for item in submission.evidence if "compared" in item.values)
    return {str(name) for values in tables for field in _NAME_FIELDS for name in values.get(field, ())}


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
            text = re.sub(rf"(?<![\w.]){re.escape(name)}(?!\w|\.\d)", "name", text)
    return text
