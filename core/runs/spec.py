"""What a run is asked to do."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from casebench.core.agents.architectures import Architecture
from casebench.core.checks.escalation import Policy
from casebench.data.errors import InputError
from casebench.evidence.items import Kind
from casebench.evidence.tools import DEFAULT_BUDGET

OFFLINE = "offline"


class RunSpec(BaseModel):
    """All that can change a run's results. It is stored as JSON, so a new field needs a default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    architecture: Architecture = "tool-using"
    provider: str = OFFLINE
    review_agent: Literal["same", "offline", "none"] = "same"
    tool_budget: int = Field(default=DEFAULT_BUDGET, ge=0, le=100)
    withheld: tuple[Kind, ...] = ()
    """Evidence kinds that neither agent gets."""
    faults: float = Field(default=0.0, ge=0, le=1)
    """The share of findings that get a simulated fault."""
    fault_seed: int = 0
    trials: int = Field(default=1, ge=1, le=1000)
    limit: int | None = Field(default=None, ge=1)
    regression: bool = False
    """Only the cases of the dataset's regression set."""
    anomaly_confidence: float = Field(default=Policy().anomaly_confidence, ge=0, le=1)
    dismissal_confidence: float = Field(default=Policy().dismissal_confidence, ge=0, le=1)

    @property
    def policy(self) -> Policy:
        return Policy(self.anomaly_confidence, self.dismissal_confidence)

    @property
    def producer(self) -> str:
        """What wrote the findings, in words. Show it wherever they are shown."""
        offline = "the offline analyst (statistics, not a language model)"
        return f"{offline}, with simulated faults in {self.faults:.0%} of findings" if self.faults else offline

    def differences(self, other: "RunSpec") -> dict[str, tuple[Any, Any]]:
        ours, theirs = self.model_dump(), other.model_dump()
        return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}


def make_spec(**options: Any) -> RunSpec:
    """A spec from a user's options, or an InputError that names the wrong one."""
    try:
        return RunSpec(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        option = str(problem["loc"][0]).replace("_", "-")
        raise InputError(f"--{option} cannot be {problem['input']!r}: {problem['msg'].lower()}.") from None
