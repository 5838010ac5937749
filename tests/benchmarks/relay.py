"""An own agent that passes requests to a writer through files, for a model that has no API.

    casebench run --dataset D --name R --provider relay:Relay --model FOLDER --review-agent none

A turn with no reply yet is written to FOLDER/requests and fails its case. The writer puts a finding, or a list of
{"name": ..., "arguments": ...} tool calls, under the same name in FOLDER/replies, and `--retry-failed` then goes on.
"""

import json
from base64 import b64decode
from pathlib import Path

from casebench import Reply, ToolCall
from casebench.core.agents.briefing import read_tag
from casebench.data.hashing import fingerprint


class Relay:
    def __init__(self, folder):
        self.folder = Path(folder)
        for name in ("requests", "replies"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)

    def complete(self, request):
        name = f"{read_tag('case', request.messages[0].text)['case_id']}-{len(request.messages) // 2 + 1}"
        reply = self.folder / "replies" / f"{name}.json"
        if not reply.exists():
            self._ask(request, name)
            raise LookupError(f"{reply.name} has not been written yet")
        text = reply.read_text()
        if not text.lstrip().startswith("["):
            return Reply(text)
        calls = (ToolCall(f"{name}-{n}", c["name"], c.get("arguments", {})) for n, c in enumerate(json.loads(text)))
        return Reply(tool_calls=tuple(calls), stop_reason="tool_use")

    def _ask(self, request, name):
        tools = [f"{tool.name}: {tool.description} {json.dumps(tool.input_schema)}" for tool in request.tools]
        system = "\n\n".join([request.system, *tools])
        kept = self.folder / f"system-{fingerprint(system, 6)}.txt"
        kept.write_text(system)
        last = request.messages[-1]
        said = [f"[System prompt and tools: {kept.name}]" * (len(request.messages) == 1), last.text]
        for result in last.tool_results:
            said.append(result.content)
            for image in result.images:
                (self.folder / "requests" / f"{result.call_id}.png").write_bytes(b64decode(image.data))
                said.append(f"[Image: {result.call_id}.png]")
        (self.folder / "requests" / f"{name}.txt").write_text("\n".join(filter(None, said)) + "\n")
