"""What a file of saved runs holds. Anyone may have written one, so every part has its type and its bounds."""

import json
import math
import re
from collections.abc import Collection, Hashable
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Discriminator, Field, Tag, TypeAdapter, model_validator

from casebench.core.agents.prompts import Prompts
from casebench.core.checks.suite import CHECKS
from casebench.core.domain.datasets import DatasetSource
from casebench.core.domain.manifest import Manifest
from casebench.core.domain.result import Result, Transcript
from casebench.core.domain.spec import RunSpec
from casebench.core.providers.protocol import Message, Prompt, Reply, Usage
from casebench.core.workflows.recording_worlds import Label, Moment, SavedKey, SavedWorld, require
from casebench.data.cases import Case
from casebench.data.series import SeriesKey
from casebench.data.truth import Truth
from casebench.evidence import items
from casebench.evidence.analysis.rule_baseline import RuleBaseline
from casebench.evidence.items import Evidence
from casebench.evidence.kinds import KINDS

MOST_RUNS, MOST_CASES, MOST_RESULTS = 100, 50_000, 200_000
_MOST_TOKENS, _MOST_TURNS = 10**12, 10_000
_EVIDENCE = TypeAdapter(Evidence)
_LOCATION = TypeAdapter(list[dict[str, str]])
_BASE64 = re.compile("[A-Za-z0-9+/]*={0,2}")


def _plain_name(name: str) -> str:
    require(name.isprintable() and name == name.strip(), "a name must be one printable line")
    return name


def _known_evidence(evidence: Evidence) -> Evidence:
    require(all(item.kind in KINDS for item in evidence), "it has an unknown kind of evidence")
    return evidence


def _rendered_evidence(text: str) -> str:
    parsed = _known_evidence(_EVIDENCE.validate_python(json.loads(text)))
    require(items.parse(text) == parsed, "it is not evidence as Casebench renders it")
    return text


def _speaker(message: Any) -> str:
    return (
        "reply" if isinstance(message, Reply) or (isinstance(message, dict) and "stop_reason" in message) else "prompt"
    )


def _is_amount(value: float | None) -> bool:
    return value is None or (value >= 0 and math.isfinite(value))


def _is_usage(usage: Usage) -> bool:
    counts = usage.input_tokens, usage.output_tokens, usage.cached_tokens
    return all(0 <= count <= _MOST_TOKENS for count in counts) and _is_amount(usage.cost)


def _distinct(values: Collection[Hashable]) -> bool:
    return len(set(values)) == len(values)


_Name = Annotated[str, Field(min_length=1, max_length=120), AfterValidator(_plain_name)]
_CaseId = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
_Turn = Annotated[Annotated[Prompt, Tag("prompt")] | Annotated[Reply, Tag("reply")], Discriminator(_speaker)]


class SavedDetails(BaseModel):
    """Those of a dataset's details that mean something in another workspace."""

    seed: Annotated[int, Field(ge=0, lt=2**256)] | None = None
    fresh: bool = False
    challenge: bool = False
    deep: bool = False
    dimensions: Annotated[list[Label], Field(max_length=1000)] = []
    window_rows: Annotated[int, Field(ge=1, lt=2**62)] | None = None


class SavedCase(BaseModel):
    """`evidence` holds each version that a run pins, the newest last."""

    case_id: _CaseId
    world: Label
    key: SavedKey
    as_of: Moment
    origin: Annotated[str, Field(max_length=100_000)]
    owner: Label
    baseline: RuleBaseline
    evidence: Annotated[
        list[Annotated[str, Field(min_length=2), AfterValidator(_rendered_evidence)]], Field(min_length=1)
    ]
    truth: Truth | None

    @model_validator(mode="after")
    def _has_its_own_truth(self) -> Self:
        if self.truth:
            require(self.truth.case_id == self.case_id, "it has the truth of another case")
            _LOCATION.validate_json(self.truth.location or "[]")
        return self

    def case_in(self, world: str) -> Case:
        return Case(self.case_id, world, SeriesKey(*self.key), self.as_of, self.origin)


class SavedResult(BaseModel):
    stored_at: Moment
    result: Result
    analyst: tuple[_Turn, ...]
    reviewer: tuple[_Turn, ...]

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        result, messages = self.result, [*self.analyst, *self.reviewer]
        _known_evidence((*result.added, *result.drilled))
        require({each.name for each in result.checks} <= {each.name for each in CHECKS}, "it has an unknown check")
        usages = [result.usage, *(each.usage for each in messages if isinstance(each, Reply))]
        counted = 0 <= result.turns <= _MOST_TURNS and _is_amount(result.latency) and all(map(_is_usage, usages))
        require(counted, "its turns, tokens, cost or latency are out of range")
        require(all(map(_has_only_charts, messages)), "it has an image that is not a PNG in Base64")
        return self

    @property
    def transcript(self) -> Transcript:
        return Transcript(self.analyst, self.reviewer)


def _has_only_charts(message: Message) -> bool:
    images = (image for each in message.tool_results for image in each.images) if isinstance(message, Prompt) else ()
    return all(image.media_type == "image/png" and _BASE64.fullmatch(image.data) for image in images)


class SavedSpec(BaseModel):
    """What a standing run went by until a time."""

    until: Moment
    spec: RunSpec
    prompts: Prompts


class SavedRun(BaseModel):
    """`plan` lists its cases in order, each with the version of its evidence."""

    name: _Name
    spec: RunSpec
    manifest: Manifest
    prompts: Prompts
    created_at: Moment
    earlier: Annotated[list[SavedSpec], Field(max_length=1000)]
    plan: Annotated[list[tuple[_CaseId, Label]], Field(max_length=MOST_CASES)]
    results: Annotated[list[SavedResult], Field(min_length=1, max_length=MOST_RESULTS)]

    @model_validator(mode="after")
    def _follows_its_plan(self) -> Self:
        planned = dict(self.plan)
        keys = [(each.result.case_id, each.result.trial) for each in self.results]
        require(len(planned) == len(self.plan) and _distinct(keys), "it has a case or a result twice")
        inside = all(case_id in planned and 1 <= trial <= self.spec.trials for case_id, trial in keys)
        require(inside, "it has a result that it did not plan")
        require(all(a.until <= b.until for a, b in pairwise(self.earlier)), "its earlier settings are out of order")
        return self


class SavedRuns(BaseModel):
    """`uses` counts the runs that were ever started on the dataset, so that a final exam does not look fresh again."""

    dataset: _Name
    source: DatasetSource
    details: SavedDetails
    uses: Annotated[int, Field(ge=0, le=1_000_000)]
    worlds: Annotated[list[SavedWorld], Field(min_length=1, max_length=MOST_CASES)]
    cases: Annotated[list[SavedCase], Field(min_length=1, max_length=MOST_CASES)]
    runs: Annotated[list[SavedRun], Field(min_length=1, max_length=MOST_RUNS)]

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        names = [each.name for each in self.worlds], [each.case_id for each in self.cases], [r.name for r in self.runs]
        require(all(map(_distinct, names)), "it has a world, a case or a run twice")
        require(self.source == "synthetic" or len(self.worlds) == 1, "imported data has more than one world")
        series = {(world.name, each.key) for world in self.worlds for each in world.series}
        require(all((case.world, case.key) in series for case in self.cases), "a case lacks its series")
        planned = sum(len(run.plan) * run.spec.trials for run in self.runs)
        require(planned <= MOST_RESULTS, f"its runs plan more than {MOST_RESULTS:,} results")
        held = {(case.case_id, items.version(text)) for case in self.cases for text in case.evidence}
        for run in self.runs:
            pinned = [*run.plan, *((each.result.case_id, each.result.evidence_version) for each in run.results)]
            require(held.issuperset(pinned), "a run rests on a case or on evidence that the file lacks")
        return self
