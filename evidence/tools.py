"""The seven tools, and the executor that binds them to one case, enforces the budget and logs every call."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from casebench.data.mechanisms import MECHANISMS
from casebench.evidence.items import Evidence, Kind, render

DEFAULT_BUDGET = 6
CallStatus = Literal["ok", "invalid", "denied", "over_budget"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    kinds: tuple[Kind, ...] = ()
    takes_id: bool = False

    @property
    def input_schema(self) -> dict[str, Any]:
        properties: dict[str, Any] = {
            "testing": {
                "type": "array",
                "items": {"type": "string", "enum": list(MECHANISMS)},
                "description": "The mechanisms that this call is meant to confirm or rule out.",
            }
        }
        if self.takes_id:
            properties["evidence_id"] = {"type": "string", "description": "An ID from list_evidence."}
        required = ["evidence_id"] if self.takes_id else []
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


TOOLS = (
    Tool("list_evidence", "The ID, kind and title of every evidence item. It shows no values, so it cannot be cited."),
    Tool(
        "get_metrics",
        "The latest values, data quality (sample size, missing data, staleness) and the threshold checks tripped.",
        ("metric_snapshot", "data_quality", "triggered_checks"),
    ),
    Tool(
        "get_baseline",
        "The expected value, the movement and its precedents, earlier seasons, and any recent excursion and return.",
        ("historical_baseline", "seasonality", "recovery"),
    ),
    Tool("get_release_notes", "Recent notes on this model, with kind, scope and expected change.", ("release_notes",)),
    Tool("get_validation_rule", "The owner, the limits and which direction is better.", ("validation_rule",)),
    Tool(
        "get_comparisons",
        "How other segments, related metrics and other models moved.",
        ("segment_comparison", "related_metrics", "peer_models"),
    ),
    Tool("get_evidence", "One evidence item of this case, by its ID.", takes_id=True),
)
_BY_NAME = {tool.name: tool for tool in TOOLS}


@dataclass(frozen=True)
class LoggedCall:
    """`shown` lists the items whose values the call returned."""

    turn: int
    name: str
    arguments: str
    status: CallStatus
    testing: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()


@dataclass
class ToolExecutor:
    """It holds one case's items and nothing else, so no call can read another case."""

    evidence: Evidence
    budget: int = DEFAULT_BUDGET
    log: list[LoggedCall] = field(default_factory=list)

    def call(self, name: str, arguments: object, turn: int = 1) -> tuple[str, bool]:
        """The result as JSON text, and whether it is an error. A bad call counts, and never raises."""
        status, items, content = self._answer(name, arguments)
        named = arguments.get("testing") if isinstance(arguments, dict) else None
        testing = tuple(m for m in named if m in MECHANISMS) if isinstance(named, list) else ()
        shown = tuple(item.evidence_id for item in items)
        self.log.append(LoggedCall(turn, name, json.dumps(arguments, default=repr), status, testing, shown))
        return (content, False) if status == "ok" else (json.dumps({"error": content}), True)

    def _answer(self, name: str, arguments: object) -> tuple[CallStatus, Evidence, str]:
        tool = _BY_NAME.get(name)
        wanted = arguments.get("evidence_id") if isinstance(arguments, dict) else None
        if len(self.log) >= self.budget:
            return "over_budget", (), f"The budget of {self.budget} calls is spent. Answer from what you have."
        if tool is None:
            return "invalid", (), f"There is no tool {name!r}. The tools are: {', '.join(_BY_NAME)}."
        if problem := _argument_problem(tool, arguments):
            return "invalid", (), problem
        if tool.takes_id:
            items = tuple(item for item in self.evidence if item.evidence_id == wanted)
            if not items:
                return "denied", (), "That ID is not an evidence item of this case. Other cases cannot be read."
        elif tool.kinds:
            items = tuple(item for item in self.evidence if item.kind in tool.kinds)
        else:
            index = [{"evidence_id": i.evidence_id, "kind": i.kind, "title": i.title} for i in self.evidence]
            return "ok", (), json.dumps(index)
        return "ok", items, render(items)


def _argument_problem(tool: Tool, arguments: object) -> str | None:
    if not isinstance(arguments, dict):
        return "The arguments must be a JSON object."
    allowed = {"testing", "evidence_id"} if tool.takes_id else {"testing"}
    if unknown := sorted(map(str, set(arguments) - allowed)):
        return f"{tool.name} takes no argument {', '.join(unknown)}. It takes: {', '.join(sorted(allowed))}."
    testing = arguments.get("testing") or []
    if not isinstance(testing, list) or any(name not in MECHANISMS for name in testing):
        return f"testing must be a list drawn from: {', '.join(MECHANISMS)}."
    if tool.takes_id and not isinstance(arguments.get("evidence_id"), str):
        return "get_evidence needs an evidence_id, as text."
    return None
