"""Today's versions of all that shapes a run."""

from dataclasses import asdict
from importlib.metadata import version

from casebench.core.agents.offline.model import model_text
from casebench.core.agents.prompts import Prompts, load_prompts
from casebench.core.domain.manifest import Pins
from casebench.core.domain.spec import RunSpec
from casebench.core.support.versions import pin
from casebench.data.hashing import fingerprint, sha256
from casebench.evidence.tools import TOOLS


def current_pins(spec: RunSpec, prompts: Prompts | None = None) -> Pins:
    prompts = prompts or load_prompts(spec.prompt)
    return Pins(
        code_version=version("casebench"),
        offline_analyst=f"{pin('analyst')}, model {sha256(model_text())[:12]}",
        prompts=fingerprint([prompts.analyst, prompts.reviewer]),
        tools=fingerprint([[tool.name, tool.description, tool.kinds, tool.input_schema] for tool in TOOLS]),
        policy=fingerprint([asdict(spec.policy), pin("checks")]),
        scorer=pin("scorer"),
        evidence=pin("evidence"),
    )
