"""Pieces of the import's messages."""

from collections.abc import Sequence

from casebench.data.series import ALL, Scope, SeriesKey

_LONGEST_QUOTE = 60


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun == 'series' else 's'}"


def quoted(text: str) -> str:
    """A user's text, shortened and without control characters."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_QUOTE])
    return f'"{shown}{"…" if len(text) > _LONGEST_QUOTE else ""}"'


def listed(items: Sequence[object], most: int = 5, total: int | None = None) -> str:
    """The first few items. Give `total` when `items` is only the start of the list."""
    rest = (len(items) if total is None else total) - most
    return ", ".join(map(str, items[:most])) + (f" and {rest:,} more" if rest > 0 else "")


def named(subject: SeriesKey | Scope) -> str:
    segment = None if subject.segment == ALL else subject.segment
    return " / ".join(part for part in (subject.model, subject.metric, segment) if part) or "every series"
