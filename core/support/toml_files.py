"""Reading a contract or a study's grid: a small TOML file, or a bundled one by its name."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from casebench.data.errors import InputError

_LONGEST_FILE = 100_000
"""Bytes. These files are a page long, so more is some other file."""


def bundled_in(package: str, folder: str) -> dict[str, str]:
    """The text of each, by name."""
    found = files(package).joinpath(folder).iterdir()
    return {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in found if file.name.endswith(".toml")}


def read_source(source: str | Path, what: str, bundled: Mapping[str, str]) -> bytes:
    """A bundled name means the same in every folder. A file of that name is `./name`."""
    if isinstance(source, str) and source in bundled:
        return bundled[source].encode()
    try:
        with Path(source).open("rb") as file:
            return file.read(_LONGEST_FILE + 1)
    except OSError as error:
        remedy = f"Name a TOML file, or a bundled {what}: {', '.join(sorted(bundled))}."
        raise InputError(f'Cannot read the {what} "{source}": {error.strerror}. {remedy}') from None


def parse_toml(content: bytes, what: str, place: str) -> dict[str, Any]:
    if len(content) > _LONGEST_FILE:
        raise InputError(f"{place}: a {what} has at most {_LONGEST_FILE:,} bytes. Is this the right file?")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{place}: this is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: this is not valid TOML: {error}.") from None
