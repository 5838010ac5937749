"""The system prompts. They are text files beside this one; a run's manifest pins their hashes."""

import json
from importlib.resources import files

from casebench.core.agents.finding import Finding, Review
from casebench.data.mechanisms import ANOMALIES, BENIGN, MEANINGS, Mechanism


def analyst_prompt() -> str:
    return "\n".join((_text("analyst.md"), _definitions(), _answer_format(Finding)))


def reviewer_prompt() -> str:
    return "\n".join((_text("reviewer.md"), _definitions(), _answer_format(Review)))


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _definitions() -> str:
    def listed(mechanisms: tuple[Mechanism, ...]) -> str:
        return "\n".join(f"- {mechanism}: {MEANINGS[mechanism]}" for mechanism in mechanisms)

    return _text("definitions.md").format(anomalies=listed(ANOMALIES), benign=listed(BENIGN))


def _answer_format(schema: type[Finding | Review]) -> str:
    # Some servers ignore a requested output format, so the schema is stated here as well.
    described = json.dumps(schema.model_json_schema(), separators=(",", ":"))
    return f"Your final message is one JSON object and nothing else. Its schema:\n{described}"
