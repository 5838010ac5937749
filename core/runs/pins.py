"""Today's versions of all that shapes a run."""

from dataclasses import asdict
from importlib.metadata import version

from casebench.core.agents.offline.model import model_text
from casebench.core.agents.prompts import Prompts, drilling_definitions, load_prompts
from casebench.core.domain.manifest import Pins
from casebench.core.domain.spec import RunSpec
from casebench.core.support.versions import pin
from casebench.data.hashing import fingerprint, sha256
from casebench.evidence.drilling.driller import QUESTIONS
from casebench.evidence.tools import TOOLS


def current_pins(spec: RunSpec, prompts: Prompts | None = None) -> Pins:
    prompts = prompts or load_prompts(spec.prompt)
    tools = TOOLS if spec.tools == "fixed" else (*TOOLS, *QUESTIONS)
    described = [[tool.name, tool.description, tool.kinds, tool.input_schema] for tool in tools]
    return Pins(
        code_version=version("casebench"),
        offline_analyst=f"{pin('analyst')}, model {sha256(model_text())[:12]}",
        prompts=fingerprint([prompts.analyst, prompts.reviewer]),
        tools=fingerprint([*described, *([drilling_definitions()] if spec.tools != "fixed" else [])]),
        policy=fingerprint([asdict(spec.policy), pin("checks")]),
        scorer=pin("scorer"),
        evidence=pin("evidence"),
    )
