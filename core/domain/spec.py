"""What a run is asked to do."""

from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from casebench.core.agents.architectures import Architecture
from casebench.core.agents.prompts import DEFAULT_PROMPT
from casebench.core.checks.escalation import Policy
from casebench.data.errors import InputError
from casebench.evidence.items import Kind
from casebench.evidence.tools import DEFAULT_BUDGET

OFFLINE = "offline"
EXTENT = frozenset({"trials", "limit", "regression"})
"""The settings that say how much is measured, and not what is."""
OF_A_PROVIDER = ("model", "base_url", "review_model")
"""The settings that mean nothing under another provider."""
PROMPTS_HAVE_NO_EFFECT = (
    "Prompts have no effect on the offline analyst, which is not a language model. Name one with --provider."
)


class RunSpec(BaseModel):
    """All that can change a run's results. It is stored as JSON, so a new field needs a default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    architecture: Architecture = "tool-using"
    provider: str = OFFLINE
    model: str | None = Field(default=None, min_length=1)
    base_url: str | None = None
    prompt: str = Field(default=DEFAULT_PROMPT, min_length=1)
    """A bundled prompt's name, or a file's."""
    review_agent: Literal["same", "offline", "none"] = "same"
    review_model: str | None = Field(default=None, min_length=1)
    """The reviewer's model, if it is not the analyst's."""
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
    certificate: str | None = Field(default=None, min_length=1)
    """The run whose certificate set `dismissal_confidence`."""
    audit_share: float = Field(default=0.1, gt=0, le=1)
    """The share of a certified run's dismissals that people review blind."""

    @field_validator("model", "base_url", "review_model")
    @classmethod
    def _needs_a_provider(cls, value: str | None, info: ValidationInfo) -> str | None:
        if value is not None and info.data.get("provider") == OFFLINE:
            raise PydanticCustomError("offline", "the offline analyst uses no model or server; name a --provider")
        if value is not None and info.field_name == "review_model" and info.data.get("review_agent") != "same":
            raise PydanticCustomError("reviewer", "it needs --review-agent same")
        return value

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, value: str | None) -> str | None:
        # The spec is stored and exported, so an address must have no place for a secret.
        url = urlsplit(value or "")
        plain = (
            url.scheme in ("http", "https") and url.hostname and not ("@" in url.netloc or url.query or url.fragment)
        )
        if value is not None and not plain:
            raise PydanticCustomError("address", "give an http or https address with no user, password or query")
        return value

    @field_validator("faults")
    @classmethod
    def _only_offline(cls, value: float, info: ValidationInfo) -> float:
        if value and info.data.get("provider", OFFLINE) != OFFLINE:
            raise PydanticCustomError("faults", "simulated faults are only for the offline analyst")
        return value

    @property
    def live(self) -> bool:
        """Something other than the offline analyst answers."""
        return self.provider != OFFLINE

    @property
    def own_agent(self) -> bool:
        return ":" in self.provider

    @property
    def policy(self) -> Policy:
        return Policy(self.anomaly_confidence, self.dismissal_confidence)

    @property
    def producer(self) -> str:
        """What wrote the findings, in words. Show it wherever they are shown."""
        if self.own_agent:
            return f"your own agent {self.provider}"
        if self.live:
            where = urlsplit(self.base_url).netloc if self.base_url else self.provider
            return f"the language model {self.model} ({where})" if self.model else f"a language model ({where})"
        offline = "the offline analyst (statistics, not a language model)"
        return f"{offline}, with simulated faults in {self.faults:.0%} of findings" if self.faults else offline

    @property
    def review_producer(self) -> str:
        """What the reviewer agent is, in words. It need not be what wrote the findings."""
        if OFFLINE in (self.review_agent, self.provider):
            return "the offline reviewer (rules, not a language model)"
        return self.model_copy(update={"model": self.review_model or self.model}).producer

    def differences(self, other: "RunSpec") -> dict[str, tuple[Any, Any]]:
        ours, theirs = self.model_dump(), other.model_dump()
        return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}


def make_spec(**options: Any) -> RunSpec:
    """A spec from a user's options, or an InputError that names the wrong one."""
    try:
        return RunSpec(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        option = str(problem["loc"][0]).replace("_", "-").replace("withheld", "withhold")
        # A refused address is not repeated, since it may hold a password.
        value = "that" if option == "base-url" else repr(problem["input"])
        raise InputError(f"--{option} cannot be {value}: {problem['msg'].lower()}.") from None
