"""How long work reports on itself, without knowing whether a terminal, a page or nobody is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""


def silent(doing: str, done: int, total: int) -> None:
    """Report to nobody."""
