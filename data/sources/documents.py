"""JSON and JSON Lines: records, columns, and the layouts that pandas writes."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid
from casebench.data.sources.limits import check_nesting, check_shape
from casebench.data.sources.records import Note
from casebench.data.sources.services import SERVICES
from casebench.data.sources.typed import INDEX, grid_of, grid_of_rows
from casebench.data.wording import listed, quoted

# A comment or a code fence may stand before the data.
_LEAD = r"\s*+(?:(?://|```)[^\r\n]*+\s*+)*+"
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)
LOOKS_LIKE_JSON = re.compile(_LEAD + r'(\{\s*["}]|\[\s*[\[{\]])')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SPACE = re.compile(_LEAD)
_ROW_KEY = re.compile(r"\d[\d\W]*([TQWZ][\d\W]*)*")
_SHARED_FIELDS = ("model", "metric", "segment")


def read_json(file: str, text: str) -> CellGrid:
    check_nesting(file, _depth(text))
    try:
        documents = _parse(file, text)
    except InputError:
        # A file that was edited by hand often keeps a comma after its last item.
        documents = _parse(file, _STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", text))
    document = documents[0] if len(documents) == 1 else documents
    for service in SERVICES:
        try:
            if grid := service(file, document):
                return grid
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{file}: this looks like a monitoring service's answer, but a part is missing or malformed "
                f"({quoted(str(error))}); export it again"
            ) from error
    return _table(file, document)


def _depth(text: str) -> int:
    plain = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(plain.translate(None, _NOT_STRUCTURE), dtype=np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    opening = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(opening.astype(np.int8) * 2 - 1, dtype=np.int32).max(initial=0))


def _parse(file: str, text: str) -> list[Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            twice = Counter(name for name, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{file}: an object has the key {quoted(twice)} twice; remove one")
        return fields

    decoder, documents, position = json.JSONDecoder(object_pairs_hook=unique, strict=False), [], 0
    text = text.rstrip("\x1a")
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            place = f"{file}, line {error.lineno}, character {error.colno}"
            raise InputError(f"{place}: not valid JSON ({error.msg}); correct it, or export the file again") from error
        except ValueError as error:
            raise InputError(f"{file}: a number has thousands of digits; correct it") from error
        documents.append(document)
    return documents


def _all(values: Any, kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def _table(file: str, document: Any) -> CellGrid:
    match document:
        case list() if _all(document, dict):
            return _records(file, document)
        case list() if _all(document, list):
            return grid_of_rows(file, document)
        case {"columns": list(names), "data": list(rows)} if _all(rows, list):
            columns = [name["name"] if isinstance(name, dict) and "name" in name else name for name in names]
            if any(len(row) != len(names) for row in rows) or len(set(map(str, columns))) < len(names):
                raise InputError(f'{file}: "columns" must name each cell of a row in "data" once; export it again')
            by_name = {str(name): [row[n] for row in rows] for n, name in enumerate(columns)}
            return _columns(file, by_name | ({INDEX: document["index"]} if "index" in document else {}))
        case {"schema": {"fields": _}, "data": list(rows)}:
            return _table(file, rows)
        case dict():
            return _object(file, document)
    raise InputError(f'{file}: this JSON holds no table; write a list of records like {{"timestamp": …, "value": …}}')


def _object(file: str, document: dict[str, Any]) -> CellGrid:
    values = list(document.values())
    if document and all(_ROW_KEY.fullmatch(key) for key in document):
        rows = [row if isinstance(row, dict) else {"value": row} for row in values]
        return _records(file, [{INDEX: key, **row} for key, row in zip(document, rows, strict=True)])
    if _all(values, dict) and all(_ROW_KEY.fullmatch(key) for column in values for key in column):
        keys = list(dict.fromkeys(key for column in values for key in column))
        check_shape(file, len(keys), len(values))
        return _columns(file, {INDEX: keys} | {name: list(map(cells.get, keys)) for name, cells in document.items()})
    lists: dict[str, list[Any]] = {name: value for name, value in document.items() if isinstance(value, list) and value}
    tables = [name for name, value in lists.items() if _all(value, dict)]
    if len(tables) > 1:
        raise InputError(f"{file}: any of {listed([quoted(n) for n in tables])} could be the table; keep one in a file")
    if not lists:
        inner = [value for value in values if isinstance(value, dict)]
        wrapped = len(inner) == 1 and (len(values) == 1 or any(isinstance(v, list) for v in inner[0].values()))
        return _table(file, _shared(document) | inner[0]) if wrapped else _records(file, [document])
    shared = _shared(document)
    if tables:
        grid = _records(file, [shared | record for record in lists[tables[0]]])
    elif len(lists) == 1 and _all(only := next(iter(lists.values())), list):
        grid, shared = grid_of_rows(file, only), {}
    else:
        height = max(map(len, lists.values()))
        grid = _columns(file, {name: [value] * height for name, value in shared.items()} | lists)
    if rest := [quoted(name) for name in document if name not in {*shared, *(tables or lists)}]:
        return replace(grid, notes=(Note("assumed", f"skipped {listed(rest)} beside the table"),))
    return grid


def _shared(document: dict[str, Any]) -> dict[str, Any]:
    """Names that stand beside a table and hold for all its rows."""
    return {
        name: value
        for name, value in document.items()
        if isinstance(value, str) and name.casefold().startswith(_SHARED_FIELDS)
    }


def _columns(file: str, columns: dict[str, Any]) -> CellGrid:
    if not _all(columns.values(), list) or len(heights := set(map(len, columns.values()))) > 1:
        raise InputError(f"{file}: the lists {listed([quoted(n) for n in columns])} differ in length; fill in null")
    check_shape(file, max(heights, default=0), len(columns))
    return grid_of(file, columns)


def _records(file: str, records: list[dict[str, Any]]) -> CellGrid:
    flat = [_flattened(record) if dict in map(type, record.values()) else record for record in records]
    paths = list(dict.fromkeys(path for record in flat for path in record))
    check_shape(file, len(flat), len(paths))
    # A nested field goes by its own name, unless another has that name too.
    ends = Counter(path.rpartition("\0")[2] for path in paths)
    names = [end if ends[end := path.rpartition("\0")[2]] == 1 else path.replace("\0", ".") for path in paths]
    return grid_of(file, {name: [row.get(path) for row in flat] for name, path in zip(names, paths, strict=True)})


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        flat |= _flattened(value, f"{prefix}{name}\0") if isinstance(value, dict) else {prefix + name: value}
    return flat
