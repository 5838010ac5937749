"""The manifest: hashes of everything that shaped a run, so that two runs can be told apart."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from casebench.core.agents.prompts import Prompts, load_prompts
from casebench.core.runs.spec import RunSpec
from casebench.data.hashing import fingerprint
from casebench.evidence.tools import TOOLS


@dataclass(frozen=True)
class Pins:
    code_version: str
    offline_analyst: str
    prompts: str
    tools: str
    policy: str
    scorer: str

    def changed_from(self, other: "Pins") -> list[str]:
        return [name for name, pin in asdict(self).items() if pin != getattr(other, name)]


@dataclass(frozen=True)
class Manifest:
    """`later_pins` are those under which further cases were added, where they differ."""

    data: str
    pins: Pins
    later_pins: tuple[Pins, ...] = ()


def current_pins(spec: RunSpec, prompts: Prompts | None = None) -> Pins:
    prompts = prompts or load_prompts(spec.prompt)
    return Pins(
        code_version=version("casebench"),
        offline_analyst=_source_hash("core/providers/offline"),
        prompts=fingerprint([prompts.analyst, prompts.reviewer]),
        tools=fingerprint([[tool.name, tool.description, tool.kinds, tool.input_schema] for tool in TOOLS]),
        policy=fingerprint([asdict(spec.policy), _source_hash("core/checks")]),
        scorer=_source_hash("core/evaluation"),
    )


def data_hash(evidence_versions: Iterable[str]) -> str:
    return fingerprint(sorted(evidence_versions))


@cache
def _source_hash(package: str) -> str:
    modules = [file for file in files("casebench").joinpath(package).iterdir() if file.name.endswith(".py")]
    return fingerprint({module.name: module.read_text(encoding="utf-8") for module in modules})
