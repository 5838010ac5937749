"""The names that people give to datasets, runs and themselves, and those of this machine."""

from collections.abc import Collection

from casebench.data.errors import InputError

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_LONGEST = 120


def checked_name(what: str, name: str) -> str:
    name = name.strip()
    if not name:
        raise InputError(f"The {what} needs a name.")
    if len(name) > _LONGEST or not name.isprintable():
        raise InputError(f"The {what}'s name must be one line of at most {_LONGEST} printable characters.")
    return name


def person(name: str) -> str:
    """One key for all the ways to space and capitalise a name."""
    return " ".join(name.split()).casefold()


def check_options(given: Collection[str], known: Collection[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InputError(f'There is no option "{unknown[0]}". Choose from: {", ".join(known)}.')
