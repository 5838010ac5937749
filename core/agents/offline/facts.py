"""What the offline agents know: the case and the evidence in the messages that they were sent, and nothing else."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from casebench.core.agents.briefing import read_tag
from casebench.core.providers.protocol import Message, Prompt, Reply, ToolCall
from casebench.data.series import SeriesKey
from casebench.evidence.items import UNAVAILABLE
from casebench.evidence.kinds.asked import ASKED
from casebench.evidence.tools.executor import QUESTION_NAMES

Fields = dict[str, Any]
_ASKED = frozenset(kind.name for kind in ASKED)
_items_in = lru_cache(maxsize=8)(from_json)
"""Each turn of a conversation repeats the tool results before it."""


@dataclass(frozen=True, eq=False)
class Facts:
    """Two are equal if they hold the very same items, as the turns of one conversation do."""

    key: SeriesKey
    items: dict[str, Fields]
    called: tuple[str, ...] = ()
    budget: int = 0
    put: tuple[tuple[str, Any], ...] = ()
    """The questions that it has asked, with their arguments. Their answers are in `items` under their IDs."""
    questions: int = 0
    _rows: dict[str, list[Fields]] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.key, *map(id, self.items.values())))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Facts) and (self.key, *map(id, self.items.values())) == (
            other.key,
            *map(id, other.items.values()),
        )

    def only(self, *kinds: str) -> "Facts":
        return Facts(self.key, {kind: self.items[kind] for kind in kinds if kind in self.items})

    def __getitem__(self, kind: str) -> Fields:
        """An item's values; empty if it was not seen, or could not be computed."""
        values: Fields = self.items[kind]["values"] if kind in self.items else {}
        return {} if UNAVAILABLE in values else values

    def rows(self, kind: str) -> list[Fields]:
        """An item's parallel lists, as one record per entry."""
        if kind not in self._rows:
            lists = {name: value for name, value in self[kind].items() if isinstance(value, list)}
            self._rows[kind] = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        return self._rows[kind]

    def asked(self, kind: str) -> list[str]:
        """The keys of the items of one kind: for answers, their IDs."""
        return [key for key, item in self.items.items() if item["kind"] == kind]

    def id_of(self, kind: str) -> str:
        return str(self.items[kind]["evidence_id"])


def read_facts(messages: tuple[Message, ...]) -> Facts:
    opening = messages[0].text
    case = read_tag("case", opening)
    items = read_tag("evidence", opening) or []
    calls: list[ToolCall] = []
    for message in messages:
        if isinstance(message, Reply):
            calls += message.tool_calls
        elif isinstance(message, Prompt):
            items += [item for r in message.tool_results if not r.is_error for item in _items_in(r.content)]
    limits = read_tag("limits", opening) or {}
    return Facts(
        SeriesKey(case["model"], case["metric"], case["segment"]),
        {item["evidence_id" if item["kind"] in _ASKED else "kind"]: item for item in items if "values" in item},
        tuple(call.name for call in calls if call.name not in QUESTION_NAMES),
        limits.get("tool_calls", 0),
        tuple((call.name, call.arguments) for call in calls if call.name in QUESTION_NAMES),
        limits.get("questions", 0),
    )
