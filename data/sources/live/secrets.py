"""Addresses and passwords: read from the environment, and taken out of whatever is said afterwards."""

import os
import re
from collections.abc import Iterable
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator

from casebench.data.errors import InputError

HIDDEN = "[hidden]"
_SHORTEST_PART = 3
"""A shorter part of an address is hidden only if it is the password, or it would be found in every sentence."""


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("write the name of an environment variable, such as RISK_DB, and put the value in that")
    return name


Variable = Annotated[str, AfterValidator(_variable)]


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise InputError(f"The environment variable {variable} is not set. Set it for the job that runs the watch.")
    return value


def values_of(*variables: str | None) -> list[str]:
    return [os.environ.get(variable, "").strip() for variable in variables if variable]


def without_secrets(text: str, addresses: Iterable[str]) -> str:
    """Libraries quote an address whole or in pieces, such as its host, user or token. Its scheme is no secret."""
    pieces = set()
    for address in filter(None, addresses):
        rest = address.partition("://")[2] or address
        parts = (part for cuts in (r"[/:@?&=;,\s]+", r"[/?&]+") for part in re.split(cuts, rest))
        pieces |= {address, rest, *re.findall(r"^[^:/]*:(.+)@", rest)}
        pieces |= {part for part in parts if len(part) >= _SHORTEST_PART}
    pieces |= {unquote(piece) for piece in pieces}
    if not pieces:
        return text
    longest_first = "|".join(map(re.escape, sorted(pieces, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", HIDDEN, text, flags=re.IGNORECASE)
