"""The answers that a stored result's questions got, given again in a replay. The data may since have changed."""

import json

from casebench.core.domain.result import Result, Transcript
from casebench.core.providers.protocol import Prompt
from casebench.evidence.items import Evidence
from casebench.evidence.tools.executor import QUESTION_NAMES
from casebench.evidence.tools.tool import Illustrated, Refusal, Tool


class RecordedAnswers:
    def __init__(self, result: Result, transcript: Transcript) -> None:
        self._drilled = result.drilled
        results = [each for turn in transcript.analyst if isinstance(turn, Prompt) for each in turn.tool_results]
        self._calls = [pair for pair in zip(result.calls, results, strict=False) if pair[0].name in QUESTION_NAMES]

    def contents(self) -> Evidence:
        return self._drilled[:1]

    def digest(self, questions: int) -> Evidence:
        return self._drilled

    def ask(self, tool: Tool, arguments: object) -> Evidence | Illustrated:
        asked = tool.name, json.dumps(arguments, default=repr)
        call, returned = next(
            (pair for pair in self._calls if (pair[0].name, pair[0].arguments) == asked), (None, None)
        )
        if call is None or returned is None:
            raise Refusal("That question was not recorded.")
        if call.status != "ok":
            raise Refusal(json.loads(returned.content)["error"], call.status)
        items = tuple(item for item in self._drilled if item.evidence_id in call.shown)
        return Illustrated(items, returned.images[0]) if returned.images else items
