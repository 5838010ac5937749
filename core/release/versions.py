"""What a release holds for: model, prompt, tools, policy, scorer and evidence."""

from collections.abc import Mapping
from pathlib import Path

from casebench.core.agents.prompts import BUNDLED
from casebench.core.domain.manifest import Pins
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import EXTENT, RunSpec
from casebench.core.runs.pins import current_pins
from casebench.data.hashing import fingerprint

_MODEL = {"provider", "model", "base_url", "review_agent", "review_model", "faults", "fault_seed"}
_ANSWERING = {"api", "effort", "max_tokens"}
"""Part of the model only where they are set, so that a release from before them keeps its version."""
_TOOLS = {"architecture", "tool_budget", "withheld"}
_ASKING = {"tools", "question_budget", "charts"}
"""Part of the tools only where they are set, for the same reason."""


def versions(spec: RunSpec, pins: Pins) -> dict[str, str]:
    """Any setting that belongs to no other part is policy, so that none can change unnoticed."""
    offline = pins.offline_analyst if not spec.live or spec.review_agent == "offline" else None
    others = spec.model_dump(
        mode="json", exclude={*EXTENT, *_MODEL, *_ANSWERING, *_TOOLS, *_ASKING, "prompt"}, exclude_defaults=True
    )
    answering = spec.model_dump(mode="json", include=_ANSWERING, exclude_defaults=True)
    asking = spec.model_dump(mode="json", include=_ASKING, exclude_defaults=True)
    return {
        "model": fingerprint([spec.model_dump(mode="json", include=_MODEL) | answering, offline]),
        "prompt": pins.prompts,
        "tools": fingerprint([spec.model_dump(mode="json", include=_TOOLS) | asking, pins.tools]),
        "policy": fingerprint([others, pins.policy]),
        "scorer": pins.scorer,
        "evidence": pins.evidence,
    }


def versions_now(run: Run) -> dict[str, str]:
    """Those that the run's settings would get today."""
    return versions(run.spec, current_pins(run.spec, None if _prompt_at_hand(run.spec) else run.prompts))


def changed(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return [part for part in before if before[part] != after[part]]


def run_differs(run: Run, wanted: Mapping[str, str]) -> list[str]:
    """The parts in which any result of the run was made otherwise. Runs are scored afresh, so never the scorer."""
    made = [versions(run.spec, pins) for pins in (run.manifest.pins, *run.manifest.later_pins)]
    return [part for part in wanted if part != "scorer" and any(each[part] != wanted[part] for each in made)]


def same_settings(one: RunSpec, other: RunSpec) -> bool:
    return one.differences(other).keys() <= EXTENT


def unpinned(spec: RunSpec) -> list[str]:
    found = []
    if spec.own_agent:
        found.append(f"The code of your own agent {spec.provider}, and whatever it calls.")
    elif spec.recorded:
        return ["Whatever wrote the findings. The run is a recording, and its file may say anything of that."]
    elif spec.live:
        models = " and ".join(filter(None, [spec.model or spec.provider, spec.review_model]))
        found.append(f"The weights and serving settings behind {models}, which their host can change under that name.")
    if not _prompt_at_hand(spec):
        found.append(f"The prompt file {spec.prompt}, which cannot be found now. Its text in the run is pinned.")
    return [*found, "Python, the libraries, and the code that runs the agents' loop."]


def _prompt_at_hand(spec: RunSpec) -> bool:
    return not spec.recorded and (spec.prompt in BUNDLED or Path(spec.prompt).is_file())
