"""Whether each quoted value is what its evidence item holds."""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import label
from casebench.core.checks.numbers.numerals import SLACK, WHOLE_NUMBER_ERROR, lone_numeral
from casebench.core.checks.submission import Fault
from casebench.data.wording import shortened
from casebench.evidence.items import EvidenceItem

_SHORTEST_EXCERPT = 10
"""The length of a date, which is a fair quote of a timestamp. Anything shorter could be found by chance."""
_SHOWN_CHARACTERS = 60
_LARGEST = 1e308


def misquotes(finding: Finding, items: Mapping[str, EvidenceItem]) -> Iterator[Fault]:
    """A quote from an item that does not exist is left to the check for that."""
    for quote in finding.supporting_evidence:
        if (item := items.get(quote.evidence_id)) is None:
            continue
        if quote.field not in item.values:
            yield Fault(f"“{item.title}” has no value called {_shown(quote.field)}.", label(quote))
        elif not _is_fair(quote.value, actual := item.values[quote.field]):
            name = quote.field.replace("_", " ")
            yield Fault(f"“{item.title}” gives {name} as {_shown(actual)}, not {_shown(quote.value)}.", label(quote))


def _is_fair(quoted: object, actual: object) -> bool:
    """A list may be quoted whole, by one element, or by some of its elements in their order."""
    held = actual if isinstance(actual, list | tuple) else [actual]
    parts = quoted if isinstance(quoted, list) else [quoted]
    if not parts:
        return not held
    remaining = iter(held)
    return all(any(_same(part, element) for element in remaining) for part in parts)


def _same(quoted: object, actual: object) -> bool:
    if isinstance(quoted, bool) or isinstance(actual, bool) or quoted is None or actual is None:
        return quoted is actual
    if quoted == actual:
        return True
    if isinstance(actual, str):
        excerpt = quoted.strip(" .…").casefold() if isinstance(quoted, str) else ""
        whole = actual.strip(" .…").casefold()
        return bool(excerpt) and (excerpt == whole or (len(excerpt) >= _SHORTEST_EXCERPT and excerpt in whole))
    if not isinstance(actual, int | float):
        return False
    if isinstance(quoted, str):
        if (numeral := lone_numeral(quoted)) is None:
            return False
        scale = 100 if numeral.unit == "percent" else 1
        return _rounds_to(actual, (numeral.sign or 1) * numeral.size / scale, numeral.step / scale)
    if not isinstance(quoted, int | float) or abs(quoted) > _LARGEST:
        return False
    return _rounds_to(actual, quoted, 10.0 ** int(Decimal(repr(quoted)).as_tuple().exponent))


def _rounds_to(actual: float, quoted: float, step: float) -> bool:
    error = abs(actual - quoted)
    return error <= step / 2 + abs(actual) * SLACK and (step < 1 or error <= abs(actual) * WHOLE_NUMBER_ERROR)


def _shown(value: object) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False)
    except ValueError:
        return "a number too long to print"
    return shortened(text, _SHOWN_CHARACTERS)
