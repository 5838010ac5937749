"""What a search of the queue or the record matches: every word that was typed, in what a row shows."""

from collections.abc import Mapping
from typing import Any

from casebench.data import clock
from casebench.data.windows import FIRST_WINDOW

_BETWEEN_PARTS = str.maketrans("_·", "  ")
"""Pages show underscores as spaces, and put a dot between the parts of a title."""


def search_words(search: str) -> list[str]:
    return search.translate(_BETWEEN_PARTS).split()


def searchable(*parts: str) -> str:
    """SQL for the text that holds all these. Look in it for `lower(word)`."""
    return f"lower(replace(concat_ws(chr(10), {', '.join(parts)}), '_', ' '))"


def shown_time(moment: str, dataset: str) -> str:
    """SQL for a case's time as pages show it: a date, or the number of a window."""
    numbered = f"{dataset} IN (SELECT name FROM datasets WHERE json_exists(details, '$.window_rows'))"
    return f"""if({numbered}, 'window ' || ({moment} - {FIRST_WINDOW}) // {clock.DAY},
                  strftime(make_timestamp({moment}), '%Y-%m-%d %H:%M'))"""


def in_words(column: str, words: Mapping[Any, str]) -> str:
    """SQL that spells a column's values out. `words` are the product's own."""
    cases = (f"WHEN '{name}' THEN '{said.replace(chr(39), chr(39) * 2)}'" for name, said in words.items())
    return f"CASE {column} {' '.join(cases)} END"
