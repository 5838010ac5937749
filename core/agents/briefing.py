"""The opening messages. Data travels as JSON inside named tags, which no text within the data can close."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from casebench.core.agents.finding import Finding
from casebench.data import clock
from casebench.data.series import SeriesKey
from casebench.evidence.items import Evidence, render


@dataclass(frozen=True)
class Question:
    """All that an agent may know of a case besides its evidence."""

    case_id: str
    key: SeriesKey
    as_of: int


def single_shot_opening(question: Question, evidence: Evidence) -> str:
    return f"{_case(question)}\n{tagged('evidence', render(evidence))}\nIs this series anomalous at as_of?"


def tool_using_opening(question: Question, budget: int, contents: Evidence = (), questions: int = 0) -> str:
    """With `contents`, it may ask questions too."""
    limits = {"tool_calls": budget, "questions": questions} if contents else {"tool_calls": budget}
    parts = [
        _case(question),
        tagged("limits", json.dumps(limits)),
        *[tagged("evidence", render(contents))] * bool(contents),
    ]
    return "\n".join(parts) + "\nIs this series anomalous at as_of? Fetch the evidence that you need."


def review_opening(question: Question, evidence: Evidence, finding: Finding) -> str:
    parts = (_case(question), tagged("evidence", render(evidence)), tagged("finding", finding.model_dump_json()))
    return "\n".join(parts) + "\nAudit this finding."


def tagged(tag: str, data: str) -> str:
    # In JSON, "<" occurs only inside strings, where its escape means the same.
    return f"<{tag}>" + data.replace("<", "\\u003c") + f"</{tag}>"


def read_tag(tag: str, text: str) -> Any:
    """The data under a tag, or None."""
    data, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return from_json(data) if closed else None


def _case(question: Question) -> str:
    fields = {"case_id": question.case_id, **question.key._asdict(), "as_of": clock.to_iso(question.as_of)}
    return tagged("case", json.dumps(fields, ensure_ascii=False))
