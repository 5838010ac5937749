"""A call of a tool that takes a question, as a sentence. Its arguments are a model's, and can be anything."""

import json
from collections.abc import Mapping
from contextlib import suppress

from casebench.core.domain.datasets import Dataset
from casebench.core.render.slices import slice_words
from casebench.core.render.words import case_time
from casebench.data import clock
from casebench.data.wording import plain, shortened
from casebench.evidence.tools.executor import QUESTION_NAMES, LoggedCall

_OPENINGS = {
    "locate": "Find where it moved",
    "break_down": "Break it down",
    "get_series": "Get the values",
    "draw_chart": "Draw a chart",
    "find_movers": "Find what else moved",
    "search_notes": "Search the notes",
}
_PREPOSITIONS = {
    "dimension": "by",
    "metric": "of",
    "words": "for",
    "where": "within",
    "without": "leaving out",
    "since": "since",
    "start": "from",
    "end": "up to",
}
_LONGEST, _DEEPEST = 200, 2


def logged_question(call: LoggedCall, dataset: Dataset | None) -> str | None:
    """None for a call that is no question."""
    if call.name not in QUESTION_NAMES:
        return None
    try:
        return question_words(call.name, json.loads(call.arguments), dataset)
    except (ValueError, RecursionError):
        return question_words(call.name, {}, dataset)


def question_words(tool: str, arguments: object, dataset: Dataset | None) -> str:
    given = arguments if isinstance(arguments, Mapping) else {}
    parts = [
        f"{preposition} {shortened(_argument(name, given[name], dataset), _LONGEST)}"
        for name, preposition in _PREPOSITIONS.items()
        if given.get(name)
    ]
    return " ".join([_OPENINGS.get(tool) or plain(tool), *parts])


def _argument(name: str, value: object, dataset: Dataset | None, depth: int = 0) -> str:
    if isinstance(value, Mapping | list) and depth == _DEEPEST:
        return "…"
    if isinstance(value, Mapping):
        return slice_words({str(key): _argument("", each, dataset, _DEEPEST) for key, each in value.items()})
    if isinstance(value, list):
        return "; ".join(_argument(name, each, dataset, depth + 1) for each in value)
    if name in ("since", "start", "end"):
        with suppress(ValueError, OverflowError):
            return case_time(dataset, clock.from_iso(str(value)))
    return f"“{value}”" if name == "words" else str(value)
