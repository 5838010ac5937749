"""The bytes of a file of saved runs: one JSON object, compressed with xz."""

import json
import lzma
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from casebench.core.workflows.recording_format import SavedRuns
from casebench.data.errors import InputError
from casebench.data.terms import action
from casebench.data.wording import inert, shortened

KIND, FORMAT = "casebench runs", 1
MOST_BYTES = 256 * 2**20
"""Packed or unpacked."""
MOST_VALUES = 20_000_000
"""Parsed, a short value takes many times its bytes."""
_XZ = b"\xfd7zXZ\x00"
_UNPACKING_MEMORY = 128 * 2**20


def pack(saved: SavedRuns) -> bytes:
    # The standard encoder, since a model can send what the fast one refuses, such as half a surrogate pair.
    text = json.dumps({"kind": KIND, "format": FORMAT, **vars(saved)}, default=_plain, separators=(",", ":")).encode()
    if _too_large(text):
        raise InputError(f"These runs are too large for one file ({_limits()}). Save fewer runs, or smaller ones.")
    return lzma.compress(text)


def read_packed(file: Path) -> bytes:
    try:
        if file.exists() and not file.is_file():
            raise InputError(f"{file} is not a file. Name one that {action('save')} wrote.")
        with file.open("rb") as source:
            packed = source.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from None
    if len(packed) > MOST_BYTES:
        raise _oversized(file)
    return packed


def unpack(packed: bytes, file: Path) -> SavedRuns:
    content = _parsed(packed, file)
    if not isinstance(content, dict) or content.get("kind") != KIND:
        raise _foreign(file)
    if type(number := content.get("format")) is not int or number < 1:
        raise damaged_file(file, "it has no format number")
    if number > FORMAT:
        raise InputError(
            f"{file} has format {shortened(str(number), 12)}, from a newer Casebench; this one reads up to format "
            f"{FORMAT}. Upgrade Casebench."
        )
    try:
        return SavedRuns.model_validate(content)
    except (ValueError, TypeError, RecursionError) as error:
        raise damaged_file(file, problem_in(error)) from None


def problem_in(error: Exception) -> str:
    """Its place and cause, in one short line."""
    if not isinstance(error, ValidationError):
        return f"a part of it cannot be read ({type(error).__name__})"
    first = error.errors(include_input=False, include_url=False)[0]
    place, why = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return inert(shortened(f"at {place}, " * bool(place) + why[:1].lower() + why[1:], 300))


def damaged_file(file: Path, problem: str) -> InputError:
    return InputError(f"{file} is damaged: {problem}. Nothing was stored. Get another copy, or save the runs again.")


def _parsed(packed: bytes, file: Path) -> Any:
    if not packed.startswith(_XZ):
        raise _foreign(file)
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_XZ, _UNPACKING_MEMORY)
    try:
        text = unpacker.decompress(packed, MOST_BYTES + 1)
    except lzma.LZMAError:
        raise damaged_file(file, "it cannot be unpacked") from None
    if _too_large(text):
        raise _oversized(file)
    if not unpacker.eof or unpacker.unused_data:
        raise damaged_file(file, "it goes on past its end" if unpacker.eof else "it is cut short")
    # The fast parser refuses half a surrogate pair too.
    with suppress(ValueError):
        return from_json(text)
    try:
        return json.loads(text.decode())
    except (ValueError, RecursionError):
        raise _foreign(file) from None


def _too_large(text: bytes) -> bool:
    return len(text) > MOST_BYTES or sum(map(text.count, (b",", b"[", b"{"))) > MOST_VALUES


def _limits() -> str:
    return f"at most {MOST_BYTES // 2**20} MB unpacked, and {MOST_VALUES:,} values"


def _oversized(file: Path) -> InputError:
    return InputError(f"{file} is larger than a file of saved runs may be ({_limits()}). Nothing was stored.")


def _foreign(file: Path) -> InputError:
    return InputError(f"{file} is not a file of saved runs. Name one that {action('save')} wrote.")


def _plain(record: object) -> object:
    if isinstance(record, BaseModel):
        return vars(record)
    return {each.name: getattr(record, each.name) for each in fields(record)} if is_dataclass(record) else repr(record)
