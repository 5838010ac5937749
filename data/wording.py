"""Pieces of the messages that importers, commands and pages share."""

from collections.abc import Sequence

_LONGEST_QUOTE = 60
_PLURALS = {"series": "series", "entry": "entries"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else _PLURALS.get(noun, noun + 's')}"


def plain(name: str) -> str:
    """`level_shift` as `Level shift`. For the code's own names only, since it changes letter case."""
    return name.replace("_", " ").capitalize()


def quoted(text: str) -> str:
    """A user's text, shortened and without control characters."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_QUOTE])
    return f'"{shown}{"…" if len(text) > _LONGEST_QUOTE else ""}"'


def listed(items: Sequence[object], most: int = 5, total: int | None = None) -> str:
    """The first few items. Give `total` when `items` is only the start of the list."""
    rest = (len(items) if total is None else total) - most
    return ", ".join(map(str, items[:most])) + (f" and {rest:,} more" if rest > 0 else "")
