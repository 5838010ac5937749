"""From bytes to text. One library call finds the encoding, and what does not fit it is refused with its line."""

import codecs
import re
from typing import NamedTuple

import chardet

from casebench.data.errors import InputError
from casebench.data.terms import option, passing
from casebench.data.wording import quoted

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_WESTERN = "cp1252"
_ALPHABETS = ("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874")
_OTHER_SCRIPTS = (*_ALPHABETS, "cp932", "euc-jp", "gb18030", "big5", "cp949")
_WHOLE_WORD = re.compile(rb"[\x80-\xff]{4}")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")


class Decoded(NamedTuple):
    text: str
    encoding: str
    """As Python names it, such as `utf-8` or `cp1252`."""


def decode(content: bytes, encoding: str | None, file: str) -> Decoded:
    """`encoding` overrules the detection. The text has no byte order mark."""
    name = find_encoding(encoding or _detected(content, file))
    try:
        return Decoded(content.decode(name).lstrip("\ufeff"), name)
    except UnicodeDecodeError as error:
        # A decoder may count from the end of a byte order mark.
        position = len(content) - len(error.object) + error.start
        lines = re.split(r"\r\n?|\n", content[:position].decode(name, errors="replace"))
        where = f"after {quoted(lines[-1][-30:])}" if lines[-1] else "at its start"
        raise InputError(
            f"{file}, line {len(lines)}: the byte 0x{content[position]:02X} {where} is not {name}; "
            f"type that part again or, if the whole file is in another encoding, {passing('encoding', 'NAME')}"
        ) from error


def find_encoding(name: str) -> str:
    try:
        # This fails for a codec that is not for files of text, such as zlib or idna.
        b"    ".decode(name, errors="replace")
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        remedy = "use a name such as utf-8, utf-16 or windows-1252"
        raise InputError(f"{option('encoding')}: {quoted(name)} is not an encoding; {remedy}") from None


def _detected(content: bytes, file: str) -> str:
    # A few accents are too little to go on: offered other scripts, detectors misread one Western table in five.
    candidates = [*_UNICODE, _WESTERN, *(_OTHER_SCRIPTS if _WHOLE_WORD.search(content) else ())]
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=candidates, compat_names=False)
    name = found["encoding"]
    if name not in _UNICODE and _holds_utf8(content, name):
        return "utf-8"
    if name is None:
        remedy = f"save it as CSV in UTF-8, or {passing('encoding', 'NAME')}"
        raise InputError(f"{file}: this is a binary file, or text in an encoding that was not recognised; {remedy}")
    return name


def _holds_utf8(content: bytes, detected: str | None) -> bool:
    """Whether another encoding, taken for the sake of a stray byte, would garble accents that are sound UTF-8."""
    runs = set(_BEYOND_ASCII.findall(content))
    sound = sum(run.decode(errors="ignore").encode() == run for run in runs)
    # In other scripts, a short word is now and then valid UTF-8 by chance.
    return 2 * sound >= len(runs) or (sound > 0 and detected == _WESTERN)
