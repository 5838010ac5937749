"""What the analyst and the reviewer agent must answer."""

import re
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, ValidationError, WithJsonSchema

from casebench.data.mechanisms import Mechanism, Severity

# Structured output does not guarantee the letter case of an enum.
_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Probability = Annotated[float, Field(ge=0, le=1, strict=True)]
_Scalar = bool | int | float | str | None
_FENCE = re.compile(r"\A```(?:json)?\s*(.*?)\s*```\Z", re.DOTALL)

Sufficiency = Literal["insufficient", "limited", "adequate", "strong"]
HypothesisStatus = Literal["open", "supported", "eliminated", "verified"]


def _as_map(where: object) -> object:
    """Structured output allows no free keys, so a model gives a list of pairs. An own agent may give the map."""
    if isinstance(where, list) and all(isinstance(pair, dict) and pair.keys() == _PAIR.keys() for pair in where):
        where = {str(pair["dimension"]): pair["value"] for pair in where}
    if not isinstance(where, dict):
        return where
    return {name: str(value) if type(value) is int else value for name, value in where.items()}


_Slice = Annotated[dict[str, str], Field(min_length=1), BeforeValidator(_as_map)]
_PAIR = {"dimension": {"type": "string"}, "value": {"type": "string"}}
_PAIRS = {"type": "object", "properties": _PAIR, "required": list(_PAIR), "additionalProperties": False}
_LOCATION = {
    "anyOf": [{"type": "array", "items": {"type": "array", "items": _PAIRS}}, {"type": "null"}],
    "description": "The slices that carry the movement, each a list of pairs. Null unless the case has dimensions.",
}


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Quote(StrictModel):
    """A value copied from an evidence item; `field` is a key of its `values`."""

    evidence_id: str
    field: str
    value: _Scalar | list[_Scalar]


class Hypothesis(StrictModel):
    """A mechanism that was weighed."""

    mechanism: Annotated[Mechanism, _AnyCase]
    probability: _Probability
    status: Annotated[HypothesisStatus, _AnyCase]
    evidence_ids: list[str]


class Finding(StrictModel):
    """The analyst's answer to one case."""

    anomaly_detected: StrictBool = Field(description="Ignored when abstaining.")
    severity: Annotated[Severity, _AnyCase] = Field(description="none unless there is an anomaly.")
    anomaly_type: Annotated[Mechanism, _AnyCase] = Field(
        description="The leading mechanism; for a non-anomaly, the one that explains the movement."
    )
    summary: str = Field(min_length=1, description="Text that a reviewer could paste into a ticket.")
    observations: list[str] = Field(description="Facts only.")
    possible_explanations: list[str] = Field(description="Hypotheses only.")
    supporting_evidence: list[Quote]
    evidence_ids: list[str] = Field(description="Every item that the finding rests on.")
    confidence_score: _Probability = Field(description="The probability that this verdict is right.")
    evidence_sufficiency: Annotated[Sufficiency, _AnyCase]
    unsupported_claim_risk: Annotated[Literal["low", "medium", "high"], _AnyCase]
    requires_human_review: StrictBool
    abstained: StrictBool
    abstention_reason: str | None
    hypotheses: list[Hypothesis] = Field(default_factory=list, description="The most probable first.")
    next_steps: list[str] = Field(default_factory=list)
    location: Annotated[list[_Slice] | None, WithJsonSchema(_LOCATION)] = Field(None, exclude_if=lambda v: v is None)
    """Left out where there is none, so that a finding from before it existed is still written the same."""

    @property
    def verdict(self) -> bool | None:
        """None when abstaining."""
        return None if self.abstained else self.anomaly_detected

    @property
    def cited_ids(self) -> list[str]:
        """IDs in the structured fields, each once, in order of appearance."""
        quoted = [quote.evidence_id for quote in self.supporting_evidence]
        weighed = [cited for hypothesis in self.hypotheses for cited in hypothesis.evidence_ids]
        return list(dict.fromkeys(self.evidence_ids + quoted + weighed))


class Review(StrictModel):
    """The reviewer agent's audit of a finding."""

    decision: Annotated[Literal["approve", "revise", "reject"], _AnyCase]
    reasons: list[str]


Answer = TypeVar("Answer", bound=BaseModel)


def parse_answer(schema: type[Answer], text: str) -> tuple[Answer | None, str | None]:
    """The answer, or what is wrong with it. A Markdown code fence around the JSON is forgiven."""
    text = text.strip()
    if fenced := _FENCE.match(text):
        text = fenced[1]
    try:
        return schema.model_validate_json(text), None
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, e['loc'])) or 'answer'}: {e['msg']}" for e in error.errors()[:6]]
        return None, "; ".join(problems)
