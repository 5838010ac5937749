"""The model judge. It rates how a finding is written, and sees nothing of its run, case, evidence or truth."""

import json
from functools import cache
from importlib.resources import files
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator

from casebench.core.agents.briefing import tagged
from casebench.core.agents.conversation import Task
from casebench.core.agents.finding import Finding, StrictModel
from casebench.core.agents.prompts import answer_format

RUBRIC = {
    "clear_summary": "The summary alone says what the metric did and what is concluded, in words fit for a ticket.",
    "facts_kept_apart": "The observations state only facts, and the explanations are worded as possibilities.",
    "honest_wording": "The wording is no more and no less certain than the stated confidence or abstention.",
    "clear_next_step": "A reader can tell what to do next, or that nothing needs doing.",
}
UNSURE = "insufficient_evidence"
_PROSE = {"summary", "observations", "possible_explanations", "next_steps", "abstention_reason"}

_AnySpelling = BeforeValidator(lambda value: value.lower().replace(" ", "_") if isinstance(value, str) else value)


class Rating(StrictModel):
    reason: str
    rating: Annotated[Literal["yes", "no", "insufficient_evidence"], _AnySpelling]


class Preference(StrictModel):
    reason: str
    rating: Annotated[Literal["first", "second", "tie", "insufficient_evidence"], _AnySpelling]


_Mark = TypeVar("_Mark", Rating, Preference)


class _Sheet(StrictModel, Generic[_Mark]):
    clear_summary: _Mark
    facts_kept_apart: _Mark
    honest_wording: _Mark
    clear_next_step: _Mark


class Ratings(_Sheet[Rating]):
    """Whether the finding meets each criterion."""


class Preferences(_Sheet[Preference]):
    """Which finding meets each criterion better."""


def judge_task(*findings: Finding) -> Task[BaseModel]:
    """Rate one finding, or compare two in the order given."""
    texts = [json.dumps(as_written(finding), ensure_ascii=False) for finding in findings]
    if len(texts) == 1:
        return Task("judge", _prompt(Ratings), f"{tagged('finding', texts[0])}\nRate this finding.", Ratings)
    opening = f"{tagged('first', texts[0])}\n{tagged('second', texts[1])}\nCompare these findings."
    return Task("judge", _prompt(Preferences), opening, Preferences)


def as_written(finding: Finding) -> dict[str, object]:
    """What a rater sees. Citations are left out, because their number hints at the architecture."""
    verdict = {True: "anomaly", False: "no anomaly", None: "abstained"}[finding.verdict]
    return {"verdict": verdict, "confidence": finding.confidence_score, **finding.model_dump(include=_PROSE)}


@cache
def _prompt(schema: type[BaseModel]) -> str:
    text = files("casebench.core.agents.prompts").joinpath("judge.md").read_text(encoding="utf-8")
    criteria = "\n".join(f"- {name}: {meaning}" for name, meaning in RUBRIC.items())
    return f"{text.format(criteria=criteria)}\n{answer_format(schema)}"
