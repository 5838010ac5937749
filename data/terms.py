"""A message names an option or an action in the terms of the front end in use: a flag, a keyword or a control."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Example = str | bool | tuple[str, str] | None
"""A value to show with an option: a word, quoted if it needs to be; a switch; or a role and its column."""
_FLAGS = {
    "dimensions": "--dimension",
    "withheld": "--withhold",
    "columns": "--column",
    "confirm": "--yes",
    "folder": "--workspace",
}
_OPPOSITES = {"day_first": "--month-first", "learning": "--no-learning"}


class Terms:
    """Those of the command line. Other front ends fall back on them for what they cannot do themselves."""

    def option(self, name: str, value: Example) -> str:
        flag = flag_of(name, on=value is not False)
        written = "=".join(value) if isinstance(value, tuple) else value
        return f"{flag} {written}" if isinstance(written, str) else flag

    def passing(self, name: str, value: Example) -> str:
        return f"pass {self.option(name, value)}"

    def action(self, command: str) -> str:
        return f"`casebench {command}`"


_terms = ContextVar("terms", default=Terms())  # noqa: B039 (it has no state)


@contextmanager
def speaking(terms: Terms) -> Iterator[None]:
    """A new thread does not inherit it, unless it is given a copy of the context."""
    token = _terms.set(terms)
    try:
        yield
    finally:
        _terms.reset(token)


def flag_of(name: str, *, on: bool = True) -> str:
    return (None if on else _OPPOSITES.get(name)) or _FLAGS.get(name) or f"--{name.replace('_', '-')}"


def option(name: str, value: Example = None) -> str:
    """`name` is the option's keyword in Python."""
    return _terms.get().option(name, value)


def passing(name: str, value: Example = None) -> str:
    """The advice to give an option, such as "pass --sheet NAME"."""
    return _terms.get().passing(name, value)


def action(command: str) -> str:
    return _terms.get().action(command)
