"""The executor, which binds the tools to one case, enforces the budget and logs every call."""

import json
from dataclasses import dataclass, field

from casebench.data.mechanisms import MECHANISMS
from casebench.evidence.items import Evidence, render
from casebench.evidence.tools import TOOLS
from casebench.evidence.tools.tool import CallStatus, Refusal

DEFAULT_BUDGET = 6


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
        if len(self.log) >= self.budget:
            return "over_budget", (), f"The budget of {self.budget} calls is spent. Answer from what you have."
        if (tool := next((each for each in TOOLS if each.name == name), None)) is None:
            return "invalid", (), f"There is no tool {name!r}. The tools are: {', '.join(each.name for each in TOOLS)}."
        try:
            answer = tool.call(self.evidence, arguments)
        except Refusal as refusal:
            return refusal.status, (), str(refusal)
        return ("ok", (), answer) if isinstance(answer, str) else ("ok", answer, render(answer))
