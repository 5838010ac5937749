"""Pieces of the messages that importers, commands and pages share."""

import re
from collections.abc import Sequence
from functools import lru_cache

# Control characters, and the marks that reorder text or start a line.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LONGEST_QUOTE = 60
_PLURALS = {"series": "series", "entry": "entries", "retry": "retries"}


def counted(count: float, noun: str) -> str:
    before, space, last = noun.rpartition(" ")
    return f"{count:,.15g} {before}{space}{last if count == 1 else _PLURALS.get(last, last + 's')}"


def plain(name: str) -> str:
    """`level_shift` as `Level shift`. For the code's own names only, since it changes letter case."""
    return name.replace("_", " ").capitalize()


def shortened(text: str, most: int) -> str:
    """At most `most` characters, the ellipsis included."""
    return text if len(text) <= most else text[: most - 1] + "…"


def encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot hold. It becomes a question mark."""
    return text.encode(errors="replace").decode()


def inert(text: str) -> str:
    """One line, with control characters spelled out."""
    return _ACTIVE.sub(lambda found: " " if found[0] in "\t\r\n" else ascii(found[0])[1:-1], text)


def quoted(text: str) -> str:
    """A user's text, shortened and without control characters."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_QUOTE])
    return f'"{shown}{"…" if len(text) > _LONGEST_QUOTE else ""}"'


def listed(items: Sequence[object], most: int = 5, total: int | None = None) -> str:
    """The first few items. Give `total` when `items` is only the start of the list."""
    rest = (len(items) if total is None else total) - most
    return ", ".join(map(str, items[:most])) + (f" and {rest:,} more" if rest > 0 else "")


@lru_cache(maxsize=4096)
def words_in(text: str) -> frozenset[str]:
    """In lower case. An underscore or a hyphen parts words, as a space does."""
    return frozenset(re.findall(r"[^\W_]+", text.casefold()))
