"""The system prompts. They are text files beside this one; a run's manifest pins their hashes."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from casebench.core.agents.finding import Finding, Review
from casebench.data.errors import InputError
from casebench.data.mechanisms import ANOMALIES, BENIGN, MEANINGS, Mechanism
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.kind import UNITS, Field

BUNDLED = {"zero-shot": 2, "few-shot": 2, "evidence-constrained": 2, "conservative": 2}
"""Each bundled prompt's version. It goes up with any change to the text that is sent."""
DEFAULT_PROMPT = "evidence-constrained"
_LONGEST_FILE = 100_000
"""Characters. It is sent with every call, so a longer file is more likely the wrong file."""


@dataclass(frozen=True)
class Prompts:
    """The full system prompts. `version` is that of a bundled prompt, and None for a user's file."""

    analyst: str
    reviewer: str
    version: int | None = None


def load_prompts(prompt: str = DEFAULT_PROMPT) -> Prompts:
    """`prompt` is a bundled prompt's name, or a text file."""
    # Only the instructions vary. The definitions and the answer's format follow every one, a user's too.
    instructions = _text(f"{prompt}.md") if prompt in BUNDLED else _own(prompt)
    analyst = "\n".join((instructions, _definitions(), answer_format(Finding)))
    reviewer = "\n".join((_text("reviewer.md"), _definitions(), answer_format(Review)))
    return Prompts(analyst, reviewer, BUNDLED.get(prompt))


def _own(name: str) -> str:
    remedy = f"Name a text file, or a bundled prompt: {', '.join(BUNDLED)}."
    try:
        with Path(name).open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_FILE + 1)
    except OSError as error:
        raise InputError(f'Cannot read the prompt "{name}": {error.strerror}. {remedy}') from None
    except ValueError:
        raise InputError(f'The prompt "{name}" is not UTF-8 text. {remedy}') from None
    if not text.strip() or len(text) > _LONGEST_FILE:
        raise InputError(f'The prompt "{name}" must hold from 1 to {_LONGEST_FILE:,} characters. {remedy}')
    return text.strip() + "\n"


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _definitions() -> str:
    def listed(mechanisms: tuple[Mechanism, ...]) -> str:
        return "\n".join(f"- {mechanism}: {MEANINGS[mechanism]}" for mechanism in mechanisms)

    units = "\n".join(f"- {unit}: {meaning}." for unit, meaning in UNITS.items())
    return _text("definitions.md").format(
        anomalies=listed(ANOMALIES), benign=listed(BENIGN), units=units, fields=_field_definitions(asked=False)
    )


@cache
def drilling_definitions() -> str:
    return _text("drilling.md").format(fields=_field_definitions(asked=True))


def _field_definitions(*, asked: bool) -> str:
    """A field that several kinds share is defined once."""
    lines: list[str] = []
    defined: set[tuple[str, Field]] = set()
    for kind in (each for each in KINDS.values() if each.asked == asked):
        lines.append(f"\n{kind.name}: {kind.title}. {kind.legend}".rstrip())
        if shared := [name for name, field in kind.fields.items() if (name, field) in defined]:
            lines.append(f"- {', '.join(shared)}: as above.")
        lines += [
            f"- {name} ({field.unit}): {field.label}. {field.described}."
            for name, field in kind.fields.items()
            if name not in shared
        ]
        defined.update(kind.fields.items())
    return "\n".join(lines)


def answer_format(schema: type[BaseModel]) -> str:
    # Some servers ignore a requested output format, so the schema is stated here as well.
    described = json.dumps(schema.model_json_schema(), separators=(",", ":"))
    return f"Your final message is one JSON object and nothing else. Its schema:\n{described}"
