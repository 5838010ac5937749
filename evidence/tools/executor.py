"""The executor, which binds the tools to one case, enforces the budgets and logs every call."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from casebench.data.mechanisms import MECHANISMS
from casebench.evidence.drilling.driller import DEFAULT_QUESTIONS, QUESTIONS, Driller
from casebench.evidence.items import Evidence, EvidenceItem, render
from casebench.evidence.tools import TOOLS
from casebench.evidence.tools.tool import CallStatus, Illustrated, Image, Refusal, Tool

DEFAULT_BUDGET = 6
QUESTION_NAMES = frozenset(tool.name for tool in QUESTIONS)


@dataclass(frozen=True)
class LoggedCall:
    """`shown` lists the items whose values the call returned."""

    turn: int
    name: str
    arguments: str
    status: CallStatus
    testing: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()


class Returned(NamedTuple):
    content: str
    """JSON."""
    is_error: bool
    images: tuple[Image, ...] = ()


@dataclass
class ToolExecutor:
    """It holds one case's items, and perhaps what answers questions on that case, so no call can read another."""

    evidence: Evidence
    budget: int = DEFAULT_BUDGET
    driller: Driller | None = None
    questions: int = DEFAULT_QUESTIONS
    """The budget of the tools that take one."""
    images: bool = True
    log: list[LoggedCall] = field(default_factory=list)
    drilled: dict[str, EvidenceItem] = field(default_factory=dict)

    @property
    def tools(self) -> tuple[Tool, ...]:
        return (*TOOLS, *(each for each in QUESTIONS if self.images or not each.images)) if self.driller else TOOLS

    @property
    def most_calls(self) -> int:
        return self.budget + (self.questions if self.driller else 0)

    def call(self, name: str, arguments: object, turn: int = 1) -> Returned:
        """A bad call counts, and never raises."""
        status: CallStatus = "ok"
        items: Evidence = ()
        try:
            answer = self._answer(name, arguments)
        except Refusal as refusal:
            status, returned = refusal.status, Returned(json.dumps({"error": str(refusal)}), True)
        else:
            images = (answer.image,) if isinstance(answer, Illustrated) else ()
            items = answer.items if isinstance(answer, Illustrated) else () if isinstance(answer, str) else answer
            returned = Returned(answer if isinstance(answer, str) else render(items), False, images)
        if name in QUESTION_NAMES:
            self.drilled |= {item.evidence_id: item for item in items}
        named = arguments.get("testing") if isinstance(arguments, dict) else None
        testing = tuple(m for m in named if m in MECHANISMS) if isinstance(named, list) else ()
        shown = tuple(item.evidence_id for item in items)
        self.log.append(LoggedCall(turn, name, json.dumps(arguments, default=repr), status, testing, shown))
        return returned

    def _answer(self, name: str, arguments: object) -> Evidence | Illustrated | str:
        driller = self.driller if name in QUESTION_NAMES else None
        asked = sum(call.name in QUESTION_NAMES for call in self.log) if self.driller else 0
        if driller and asked >= self.questions:
            raise Refusal(f"The budget of {self.questions} questions is spent. Ask no more.", "over_budget")
        if not driller and len(self.log) - asked >= self.budget:
            raise Refusal(f"The budget of {self.budget} calls is spent. Answer from what you have.", "over_budget")
        if (tool := next((each for each in self.tools if each.name == name), None)) is None:
            raise Refusal(f"There is no tool {name!r}. The tools are: {', '.join(each.name for each in self.tools)}.")
        return driller.ask(tool, arguments) if driller else tool.call(self.evidence, arguments)
