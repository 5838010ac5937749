"""A user's own agent that makes every kind of bad tool call, and a judge that likes everything."""

import json

from casebench import Reply, ToolCall

CALLS = (
    ("list_evidence", {}),
    ("get_metrics", {"testing": None}),
    ("get_metrics", []),
    ("get_metrics", {"since": 3, "evidence_id": "EV-1"}),
    ("get_baseline", {"testing": ["spike", "luck"]}),
    ("get_baseline", {"testing": "spike"}),
    ("get_evidence", {}),
    ("get_evidence", {"evidence_id": 7}),
    ("get_evidence", {"evidence_id": "EV-0", "testing": ["spike"]}),
    ("get_evidence", {"evidence_id": "EV-0", "depth": 1}),
    ("get_weather", {}),
    ("get_comparisons", {}),
    ("get_release_notes", {}),
)


class Agent:
    def complete(self, request):
        if request.job == "judge":
            criteria = request.answer_schema["properties"]
            return Reply(json.dumps({name: {"reason": "It reads well.", "rating": "yes"} for name in criteria}))
        if len(request.messages) > 1:
            return Reply("No idea.")
        calls = tuple(ToolCall(str(number), *call) for number, call in enumerate(CALLS))
        return Reply(tool_calls=calls, stop_reason="tool_use")
