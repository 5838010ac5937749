"""The watch file. It names environment variables, and holds no secret itself."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from casebench.core.support.names import checked_name, person
from casebench.core.support.toml_files import parse_toml
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint
from casebench.data.sources import ImportOptions
from casebench.data.sources.live import SOURCES
from casebench.data.sources.live.secrets import Variable
from casebench.data.sources.live.source import LiveSource, Text, TimeLength
from casebench.data.terms import Example, Terms
from casebench.data.wording import quoted, shortened

_Part = TypeVar("_Part", bound=BaseModel)
_READING = list(ImportOptions.__annotations__)
_LONGEST_LABEL = 80


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Destination(_Table):
    """`digest` is the least time between its messages. `true` gathers the news of each round."""

    url_env: Variable
    owner: Text | None = None
    severity: Literal["low", "medium", "high"] = "low"
    digest: Annotated[
        TimeLength | None, BeforeValidator(lambda given: {"True": "1s", "False": None}.get(str(given), given))
    ] = None

    @property
    def key(self) -> str:
        return fingerprint([self.url_env, person(self.owner or "")])

    @property
    def label(self) -> str:
        return f"{self.url_env} for {self.owner}" if self.owner else self.url_env


class Consent(_Table):
    """To send evidence to one live model while nobody is there. `max_cost` covers all that the run ever spends."""

    model: Text
    base_url: Text | None = None
    max_cost: float = Field(ge=0, allow_inf_nan=False, strict=True)


class _Top(_Table):
    dataset: Text
    every: TimeLength | None = None
    link: Annotated[str, Field(pattern=r"^https?://[^\s@?#]+$")] = "http://127.0.0.1:8501"
    consent: Consent | None = None
    sources: list[dict[str, Any]] = Field(default_factory=list)
    notify: list[dict[str, Any]] = Field(default_factory=list)


@dataclass(frozen=True)
class WatchedSource:
    """`key` stays the same while its name does or, without one, its question."""

    key: str
    label: str
    entry: str
    source: LiveSource


@dataclass(frozen=True)
class Watch:
    dataset: str
    folder: Path
    every: int | None
    link: str
    consent: Consent | None
    sources: tuple[WatchedSource, ...]
    destinations: tuple[Destination, ...]


class _WatchFile(Terms):
    def option(self, name: str, value: Example) -> str:
        match value:
            case bool():
                return f"{name} = {str(value).lower()}"
            case tuple():
                return f'{name} = {{ {value[0]} = "{value[1]}" }}'
            case str():
                return f"""{name} = "{value.strip("'").strip('"')}\""""
        return super().option(name, value) if name == "folder" else name

    def passing(self, name: str, value: Example) -> str:
        return f"add {self.option(name, value)} to the entry"


WATCH_TERMS = _WatchFile()


def read_watch(path: Path) -> Watch:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the watch file {path}: {error.strerror}.") from None
    top = _checked(_Top, parse_toml(content, "watch file", str(path)), str(path))
    if not top.sources and not top.notify:
        raise InputError(f"{path} has nothing to do. Add a [[sources]] or a [[notify]] entry.")
    sources = [_source(entry, str(path), number) for number, entry in enumerate(top.sources, 1)]
    places = [f"{path}, [[notify]] entry {number}" for number in range(1, len(top.notify) + 1)]
    destinations = [_checked(Destination, entry, place) for entry, place in zip(top.notify, places, strict=True)]
    for table, keys in (("sources", [each.key for each in sources]), ("notify", [each.key for each in destinations])):
        for number, key in enumerate(keys, 1):
            if (first := keys.index(key) + 1) < number:
                raise InputError(f"{path}: [[{table}]] entry {number} repeats entry {first}. Remove or change one.")
    settings = path.resolve().parent, top.every, top.link.rstrip("/"), top.consent
    return Watch(checked_name("dataset", top.dataset), *settings, tuple(sources), tuple(destinations))


def _source(given: dict[str, Any], file: str, number: int) -> WatchedSource:
    entry = f"[[sources]] entry {number}"
    if len(kinds := [kind for key, kind in SOURCES.items() if key in given]) != 1:
        raise InputError(
            f"{file}, {entry}: a source has either url_env and sql, or prometheus and query, or files. "
            f"This one has {', '.join(given) or 'nothing'}."
        )
    own = {key: value for key, value in given.items() if key not in _READING}
    reading = {key: given[key] for key in _READING if key in given}
    source = _checked(kinds[0], own | {"reading": reading}, f"{file}, {entry}")
    label = source.name or shortened(" ".join(source.description.split()), _LONGEST_LABEL)
    return WatchedSource(fingerprint(source.name or source.question), label, entry, source)


def _checked(kind: type[_Part], given: dict[str, Any], place: str) -> _Part:
    """No message repeats a value, which could be a password that was pasted in by mistake."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in problem["loc"] if part != "reading")
    if problem["type"] == "extra_forbidden":
        known = [*(Consent if key.startswith("consent.") else kind).model_fields]
        known = [name for each in known for name in (_READING if each == "reading" else [each])]
        meant = get_close_matches(key, known, 1)
        remedy = f"Did you mean {meant[0]}?" if meant else f"The keys are {', '.join(known)}."
        raise InputError(f"{place}: there is no key {quoted(key)}. {remedy}")
    if problem["type"] == "missing":
        raise InputError(f"{place}: {key} is missing. Add it.")
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_pattern_mismatch":
        cause = "write the workbench's address, such as https://review.example.com"
    raise InputError(f"{place}{f', {key}' if key else ''}: {cause[0].lower()}{cause[1:]}.")
