"""Which fields a numeral claims to be, going by the words around it.

A numeral that is bound is judged against those fields alone, so it cannot pass by equalling another one. A wrong
binding fails a sound finding, so a rule is narrow, and a numeral that no rule fits is left to `topics`.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from casebench.core.checks.numbers.numerals import Numeral
from casebench.evidence.items import EvidenceItem
from casebench.evidence.kinds import KINDS

_SHARES = {name for kind in KINDS.values() for name, field in kind.fields.items() if field.unit == "share"}
_ROW = "§"
"""Stands for the name of a compared series."""


class Binding(NamedTuple):
    """`fields` are separated by spaces: `a-b` is a difference, `a[0]` a first element, and `§a` a cell of the row
    that the clause names. `a?word` counts only if the sentence has the word."""

    fields: str
    before: str = ""
    """Searched for in the clause up to the numeral, in which every number reads 0."""
    after: str = ""
    """Matched from the end of the numeral and its unit."""
    unless: str = ""
    """Searched for in the whole sentence."""
    base: str = ""
    """What a percentage may be relative to."""


class Claimed(NamedTuple):
    values: list[float]
    bases: list[float]
    is_share: bool


_IS = (
    r"(?: (?:value|level|reading|observation|point|rate|numeral))?(?: (?:on|for) [-0:tz ]+?)?"
    r"(?: (?:is|was|of|at|stands at|came in at|sits at))?(?: (?:about|around|roughly|approximately|only|just))?"
    r"[ :=(*~]*$"
)
_LATEST = r"\b(?:latest|current|most recent|today's|newest)\b"
_MOVE = r"\b(?:move|movement|shift|step|ramp|drift|drifted|averaged|sustained)\b"
_SIDE = r" (?:above|below|higher|lower|under|over|from|off|away|short|more|less|past|beyond|up|down)\b"
_FROM_EXPECTED = r" (?:above|below) (?:the |its )?(?:expect|baseline)"
_PEAK = r"\b(?:largest|biggest|highest|worst|most extreme) (?:earlier|prior|previous|historical|past)\b[^0]*$"
_ELSEWHERE = rf"{_ROW}|segment|peer|other |related"
_NOT_THE_MOVE = (
    rf"{_ELSEWHERE}|earlier|prior|previous|histor|season|recover|back|return|excursion|peak|note|releas|announc"
    r"|limit|stretch|part\b|first|missing|sampl|identical|without"
)
_OF_LATEST = (
    "latest_z latest_allowing_for_sample_z?sampl|allow|adjust distance_from_mean_z?mean|averag|rule|check|histor|sigma"
    " latest_beyond_move_z?move|shift|step|ramp|drift|new remaining_z?recover|return|back|remain|excursion"
    " threshold_z?rule|threshold|check|trigger seasonal_change_z?season"
)

_SIGMAS = (
    Binding("§gap_means_z §gap_scores_z?error|score §gap_latest_z?latest|now|current", _ROW, " apart"),
    Binding("§sizes_z §scores_z?error|score", rf"{_ROW}[^0]*$", r" (?:above|below|from) its (?:own|usual)"),
    Binding("§scores_z §gap_scores_z?gap|diverg|apart|relative", rf"{_ROW}[^0]*score of $", unless="z-score"),
    Binding(
        "§sizes_z §scores_z?error|score|signific §gap_means_z?gap|diverg|apart|relat §gap_scores_z?gap|diverg|apart",
        rf"{_ROW} (?:moved|shifted|shows a change of [-+]?0) \(?$",
    ),
    Binding("distance_from_mean_z latest_z?latest|current", "check|rule", r" from the (?:long-run |historical )mean"),
    Binding(
        "move_earlier_peaks_z[0] latest_earlier_peaks_z[0]", _PEAK, unless=f"{_ELSEWHERE}|opposite|either|{_LATEST}"
    ),
    Binding("move_first_part_z", r"after a stretch $"),
    Binding("move_last_part_z", r"after a stretch .* has been $"),
    Binding(_OF_LATEST, rf"{_LATEST}[^0,]*(?:0[^0,]*)?$", unless=rf"{_ELSEWHERE}|earlier|prior|previous|peak|{_MOVE}"),
    Binding("latest_z latest_allowing_for_sample_z?sampl|allow|adjust", rf"^{_LATEST}.*\bz = $", unless=_NOT_THE_MOVE),
    Binding("move_size_z", r"has (?:averaged|drifted) 0 \w+ the expected level, or $"),
    Binding("move_score_z", _MOVE, r"(?<=errors)", f"{_NOT_THE_MOVE}|{_LATEST}"),
    Binding(
        "move_size_z move_mean_z?mean|averag move_score_z?score|z|signific threshold_z?rule|threshold|check",
        _MOVE,
        unless=f"{_NOT_THE_MOVE}|{_LATEST}|spread|noise|within",
    ),
)
_COUNTS = (
    Binding("recent_periods_without_value", "", r" (?:out )?of the (?:last|past) 0 \w+ (?:ha\w+ no|lack|are missing)"),
    Binding("recent_periods", r"0 (?:out )?of the (?:last|past) $", r" (?:ha\w+ no|lack|are missing)"),
    Binding("periods_since_last_value", r"last value arrived $"),
    Binding("identical_latest_values", r"(?:last|latest) $", r" (?:are|were) identical"),
    Binding("longest_earlier_identical_run", r"longest earlier run (?:was|of) $"),
    Binding("latest_earlier_as_large", "", rf" (?:were|was) as large as the {_LATEST} (?:one|value|point)"),
    Binding("move_earlier_as_large latest_earlier_as_large", "", r" (?:went|were|was) as (?:far|large)"),
    Binding("move_last_part_periods", r"after a stretch .* for $"),
    Binding("§periods", rf"{_ROW}.*\b(?:for|over) (?:the (?:last|past) )?$", unless=r"\b(?:overall|this|whole series)"),
    Binding("periods_since_furthest", r"\b(?:peaked|bottomed|furthest)\b", " ago", _ELSEWHERE),
    Binding("recent_periods_without_value", r"recent periods, $", r" ha\w+ no (?:reported )?value"),
    Binding("earlier_cycles", "season", r"(?<=earlier cycles)"),
    Binding("notes_in_period notes_listed", r"total of $", r"(?<=notes) were"),
    Binding("baseline_points", r"baseline (?:was|is) (?:fitted|estimated|built) (?:on|from) $", r" of "),
    Binding("move_periods", r"^over the (?:last|past) $", r", the \w+ has (?:departed|drifted|shifted)", _NOT_THE_MOVE),
    Binding("baseline_points", "", r"(?<=baseline points)"),
    Binding(
        "points baseline_points?baseline", r"\b(?:history|series) (?:has|holds|contains) (?:only )?$", r"\.?$|, too"
    ),
    Binding("move_periods", r"^since [^(]*\($", r"\) it has"),
    Binding("move_periods", rf"{_MOVE}.*\b(?:lasted|(?:held|persisted|continued) for) $", unless=_NOT_THE_MOVE),
)
_AMOUNTS = (
    Binding("move_mean_value", r"has averaged $", r" since [^,]*, where about -?0"),
    Binding("move_mean_expected", r"has averaged -?0.* since [^,]*, where about $", r" was expected"),
    Binding("move_mean_expected", r"\b(?:rose|fell) from about $", r" to about -?0.* has stayed there", _ROW),
    Binding("move_mean_value", r"\b(?:rose|fell) from about -?0.* to about $", r" .* has stayed there", _ROW),
    Binding("value", r"\b(?:was|is now) $", r"(?: (?:on|in) [^,]*,)? (?:where about -?0|as expected)", _ROW),
    Binding("expected_value", r"\b(?:was|is now) -?0.* where about $", r" was expected", _ROW),
    Binding("value", r"^at $", r" it is (?:still )?(?:above|below) the limit"),
    Binding("upper_limit lower_limit", r"\b(?:above|below|at) the limit of $", r"(?<!%)"),
    Binding("expected_changes", r"\b(?:change|note|release|incident) of .* expected a change of $"),
    Binding("margin_to_nearest_limit", "", r" (?:past|beyond) the (?:owner's )?limit", base="upper_limit lower_limit"),
    Binding("move_change", r"has (?:averaged|drifted) $", _FROM_EXPECTED, _ELSEWHERE, "expected_value"),
    Binding(
        "latest_change value-expected_value",
        rf"{_LATEST}[^0,]*$",
        _FROM_EXPECTED,
        f"{_ELSEWHERE}|{_MOVE}|sampl|missing|volume|mean|averag",
        "expected_value",
    ),
    Binding("move_change", r"\b(?:shift|step|ramp|drift) of $", unless=_NOT_THE_MOVE, base="expected_value"),
    Binding("§correlations", rf"{_ROW}.*\bcorrelation{_IS}|correlation with {_ROW}{_IS}"),
    Binding("§changes", rf"{_ROW} (?:(?:changed|moved|shifted) by|shows a change of) $", r"(?<!%)"),
    Binding("change_from_previous", r"moved from 0 to 0, a change of $", r"(?<!%)", _ELSEWHERE),
    Binding("previous_value", r"^it moved from $", r" to -?0, a change", f"{_ELSEWHERE}|expect|baseline"),
    Binding("change_from_previous", r"(?:prior|previous) period's -?0, [^0]*change of $", r"(?<!%)", _ELSEWHERE),
    Binding("seasonal_change", r"^seasonality [^0]*(?:account for|predicts) a change of $", r"(?<!%)"),
    Binding("share_returned", r"\b(?:retraced|recovered) $", r"(?<=%) of"),
    Binding("typical_missing_rate", r"missing.*\b(?:versus|against) $", r"(?<=%) (?:under normal|normally|typically)"),
    Binding("missing_rate", r"missing [^0]*\bcurrently (?:stands at|is) $", rf"(?!{_SIDE})", _ELSEWHERE),
    Binding("change_now", r"same point of earlier .* now it stands $"),
    Binding("change_in_earlier_cycles[0]", r"same point of earlier \w+ it stood $"),
    Binding("change_in_earlier_cycles[1]", r"same point of earlier \w+ it stood [-+]?0, $"),
    Binding("change_in_earlier_cycles[2]", r"same point of earlier \w+ it stood [-+]?0, [-+]?0, $"),
    Binding("share_returned", "", r" of the (?:way back|excursion)", "remain|still|left"),
    Binding("variance_predicted", "season", r" of the variance"),
    Binding("share_of_typical_sample", r"sampl|volume", r"(?<=%) of (?:its |the )?(?:typical|usual|normal)", "missing"),
    Binding("missing_rate", "", r" of records have missing", r"^(?:typically|usually|normally)"),
    Binding("typical_missing_rate", r"records have missing .* typical $"),
    Binding("typical_missing_rate", r"missing rate", r" is (?:usual|typical|normal)"),
    Binding("missing_rate", rf"^(?:the )?missing rate{_IS}", rf"(?!{_SIDE})", _ELSEWHERE),
    Binding("typical_sample_size", rf"(?:sample size|records)\b.*\btypical{_IS}", r"(?<!%)", "missing"),
    Binding("sample_size", rf"^(?:the )?sample size{_IS}|latest value rests on $", rf"(?<!%)(?!{_SIDE})", _ELSEWHERE),
    Binding("upper_limit", rf"\bupper (?:limit|bound){_IS}", rf"(?!{_SIDE})"),
    Binding("lower_limit", rf"\blower (?:limit|bound){_IS}", rf"(?!{_SIDE})"),
    Binding("usual_spread", rf"\busual spread{_IS}", r"(?<!%)", "missing"),
    Binding("furthest_value", r"\bexcursion (?:peaked|bottomed) at $|^it reached $", r",| on .* way back"),
    Binding("recent_values[min]", r"recent values ranged? from $", " to", "exclud|before|until|prior"),
    Binding("recent_values[max]", r"recent values ranged? from -?0 to $", unless="exclud|before|until|prior"),
    Binding("previous_value", rf"\b(?:previous|prior) (?:value|reading){_IS}", rf"(?!{_SIDE})", _ELSEWHERE),
    Binding("previous_value", r"\b(?:versus|from|against) $", r" in the (?:previous|prior) period", _ELSEWHERE),
    Binding(
        "expected_value",
        rf"\b(?:(?:the|an|its) expected|^expected|a baseline){_IS}",
        rf"(?!{_SIDE}| (?:change|rise|drop|increase|decrease|shift|record|sample))",
        f"{_ELSEWHERE}|sampl|missing|volume|note|announc|releas",
    ),
    Binding(
        "value",
        rf"{_LATEST}{_IS}|^the value on .* is $|^the metric came in at $",
        rf"(?!{_SIDE}| (?:change|rise|drop|increase|decrease|shift))",
        f"{_ELSEWHERE}|sampl|missing|volume|record",
    ),
)
_RULES = {
    "sigma": _SIGMAS,
    "count": _COUNTS,
    "amount": _AMOUNTS,
    "whole": (*_AMOUNTS, *_COUNTS),
    "ratio": (Binding("recent_scatter_ratio", r"^recent values (?:scatter|vary) $"),),
    "series": tuple(
        Binding(f"{name}_compared", r"^(?:(?:among|of) the )?$", rf"(?<={name}) (?:were )?(?:compared|examined)")
        for name in filter(None, (kind.compares for kind in KINDS.values()))
    ),
}
_ANY_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_CLAUSE_END = re.compile(r"\b(?:while|whereas|although|though|however)\b")
_AS_LETTERS = str.maketrans("0123456789", "qjxzkvwyfg")
_AS_SPACES = str.maketrans("_–", " -")


def lettered(name: str) -> str:
    """A name with letters for its digits: no numeral is read out of it, and it can still be told from others."""
    return name.translate(_AS_LETTERS)


class Binder:
    """Binds numerals to the cited evidence of one finding."""

    def __init__(self, cited: Sequence[EvidenceItem], quoted: set[str]) -> None:
        self._quoted = quoted
        self._values: dict[str, Any] = {}
        self._rows: dict[str, list[tuple[Mapping[str, Any], int]]] = {}
        for item in cited:
            if (names := KINDS[item.kind].compares) is None:
                self._values |= item.values
                continue
            self._values[f"{names}_compared"] = item.values.get("compared")
            for row, name in enumerate(item.values.get(names, ())):
                spelled = "segment all" if name == "all" else lettered(name).lower().translate(_AS_SPACES)
                self._rows.setdefault(spelled, []).append((item.values, row))

    def named_in(self, text: str) -> list[str]:
        """The compared series that a text may name, longest first."""
        words = text.lower().translate(_AS_SPACES)
        return sorted((name for name in self._rows if name in words), key=len, reverse=True)

    def bind(self, numeral: Numeral, names: Sequence[str]) -> Claimed | None:
        """None if the words name no field, or none that the cited evidence holds."""
        if (sort := _sort(numeral)) is None:
            return None
        before = _SENTENCE_END.split(numeral.before)[-1].lower().translate(_AS_SPACES)
        after = _SENTENCE_END.split(numeral.after, maxsplit=1)[0].lower()
        rows = []
        for name in names:
            if name in before:
                before, times = re.subn(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\d)", _ROW, before)
                rows += self._rows[name] if times else []
        found = _fields(sort, *(_ANY_NUMBER.sub("0", part) for part in (before, numeral.text.lower(), after)))
        if found is None:
            return None
        fields, bases = found
        if fields[0].startswith("move_earlier") and "of this length" in before:
            # The same words fit the latest point and the held move, so the finding's quotes say which is meant.
            fields = tuple(field for field in fields if field.removesuffix("[0]") in self._quoted) or fields
        values = [value for field in fields for value in self._read(field, rows) if value is not None]
        is_share = fields[0] in _SHARES
        return Claimed(values, [b for name in bases if (b := self._values.get(name))], is_share) if values else None

    def _read(self, field: str, rows: Sequence[tuple[Mapping[str, Any], int]]) -> Sequence[float | None]:
        if field.startswith(_ROW):
            return [table[field[1:]][row] for table, row in rows if field[1:] in table]
        if "-" in field:
            first, second = map(self._values.get, field.split("-"))
            return [] if first is None or second is None else [first - second]
        name, _, element = field.removesuffix("]").partition("[")
        held = self._values.get(name)
        if not isinstance(held, list | tuple):
            return [held]
        if element in ("min", "max"):
            return [(min if element == "min" else max)((value for value in held if value is not None), default=None)]
        return held[int(element) : int(element) + 1] if element else held


def _sort(numeral: Numeral) -> str | None:
    match numeral.unit:
        case "sigma" | "ratio" | "series":
            return numeral.unit
        case "count" | "duration" | "points":
            return "count" if numeral.step == 1 else None
        case "plain" | "percent":
            return "whole" if numeral.unit == "plain" and numeral.step == 1 else "amount"
    return None


@lru_cache(maxsize=4096)
def _fields(sort: str, before: str, numeral: str, after: str) -> tuple[tuple[str, ...], list[str]] | None:
    """By the first rule that fits. Writers repeat their phrases, so the answers are kept."""
    sentence, clause = before + numeral + after, _CLAUSE_END.split(before)[-1]
    for rule in _RULES[sort]:
        if (
            _pattern(rule.after).match(sentence, len(before + numeral))
            and _pattern(rule.before).search(clause)
            and not (rule.unless and _pattern(rule.unless).search(sentence))
        ):
            options = (field.partition("?") for field in rule.fields.split())
            return tuple(name for name, _, word in options if _pattern(word).search(sentence)), rule.base.split()
    return None


_pattern = lru_cache(maxsize=None)(re.compile)
