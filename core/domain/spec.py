"""What a run is asked to do."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from casebench.core.agents.architectures import Architecture
from casebench.core.agents.prompts import BUNDLED, DEFAULT_PROMPT
from casebench.core.checks.escalation import Policy
from casebench.core.providers.protocol import ATTEMPT_SECONDS, MAX_OUTPUT_TOKENS, Api
from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.evidence.drilling.driller import DEFAULT_QUESTIONS
from casebench.evidence.kinds import KINDS
from casebench.evidence.tools.executor import DEFAULT_BUDGET

OFFLINE = "offline"
RECORDED = "recorded"
"""The provider of a run that was opened from a file. Nothing can be asked of it."""
DEFAULT_CONCURRENCY = 8
EXTENT = frozenset({"trials", "limit", "regression"})
"""The settings that say how much is measured, and not what is."""
OF_A_PROVIDER = ("model", "base_url", "review_model", "api", "effort", "max_tokens")
"""The settings that mean nothing under another provider."""


def _option(label: str, about: str, metavar: str | None = None, *, on_form: bool = True, **rules: Any) -> Any:
    """The one declaration of a run's option. Its flag, its keyword and its control on the page are made from it."""
    return Field(title=label, description=about, json_schema_extra={"metavar": metavar, "on_form": on_form}, **rules)


def _known_kind(name: str) -> str:
    if name not in KINDS:
        raise PydanticCustomError("kind", f"choose from: {', '.join(KINDS)}")
    return name


def drills(tools: str, dimensions: Sequence[str]) -> bool:
    """Whether this choice of tools gets answers to questions, on data with these dimensions."""
    return tools == "drill-down" or (tools == "auto" and bool(dimensions))


_Name = Annotated[str, Field(min_length=1)]
_PROMPTS = ", ".join(BUNDLED)


class RunSpec(BaseModel):
    """All that can change a run's results. It is stored as JSON, so a new field needs a default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    architecture: Annotated[
        Architecture, _option("Architecture", "The analyst fetches evidence with tools, or gets it all in one prompt.")
    ] = "tool-using"
    provider: Annotated[
        str, _option("Provider", "anthropic, openai, your own package.module:factory, or offline statistics.", "NAME")
    ] = OFFLINE
    model: Annotated[_Name | None, _option("Model", "The provider's model.", "NAME")] = None
    base_url: Annotated[str | None, _option("Server address", "The server, if not the provider's own.", "URL")] = None
    api: Annotated[
        Api | None, _option("API", "For openai. By default, responses on its own server and chat on any other.")
    ] = None
    max_tokens: Annotated[int, _option("Tokens per answer", "The most for one turn, thinking included.", "N", ge=1)] = (
        MAX_OUTPUT_TOKENS
    )
    effort: Annotated[
        _Name | None, _option("Effort", "How hard the model thinks, such as low, medium or high.", "LEVEL")
    ] = None
    prompt: Annotated[_Name, _option("Prompt", f"A file, or one of: {_PROMPTS}.", "NAME")] = DEFAULT_PROMPT
    review_agent: Annotated[
        Literal["same", "offline", "none"], _option("Reviewer agent", "Which provider reviews each finding.")
    ] = "same"
    review_model: Annotated[_Name | None, _option("Reviewer's model", "If it is not the analyst's.", "NAME")] = None
    tool_budget: Annotated[int, _option("Tool calls per case", "In each trial.", "N", ge=0, le=100)] = DEFAULT_BUDGET
    tools: Annotated[
        Literal["auto", "fixed", "drill-down"],
        _option(
            "Tools",
            "The seven that fetch fixed evidence, or those that take a question too. Single-shot then gets a digest of "
            "their answers. auto drills down where the data has dimensions.",
        ),
    ] = "auto"
    question_budget: Annotated[
        int, _option("Questions per case", "The budget of the tools that drill down.", "N", ge=0, le=100)
    ] = DEFAULT_QUESTIONS
    charts: Annotated[
        Literal["auto", "on", "off"],
        _option("Charts as images", "For a model that can see. auto offers them unless a server address is given."),
    ] = "auto"
    withheld: Annotated[
        tuple[Annotated[str, AfterValidator(_known_kind)], ...],
        _option("Evidence to withhold", f"From both agents: {', '.join(KINDS)}.", "KIND"),
    ] = ()
    learning: Annotated[
        bool, _option("Learn from decisions", "On imported data, people's decisions on earlier cases are evidence.")
    ] = True
    faults: Annotated[
        float, _option("Simulated faults", "The share of findings to spoil.", "RATE", on_form=False, ge=0, le=1)
    ] = 0.0
    fault_seed: Annotated[int, _option("Seed of the faults", "Chooses which findings.", "N", on_form=False)] = 0
    trials: Annotated[int, _option("Trials per case", "How often each is investigated.", "N", ge=1, le=1000)] = 1
    limit: Annotated[int | None, _option("Only the first cases", "Of the dataset.", "N", ge=1)] = None
    regression: Annotated[
        bool, _option("Only the dataset's regression set", "The failed cases that people have added to it.")
    ] = False
    anomaly_confidence: Annotated[
        float, _option("Confidence to confirm", "An anomaly below it goes to a person.", "P", ge=0, le=1)
    ] = Policy().anomaly_confidence
    dismissal_confidence: Annotated[
        float, _option("Confidence to dismiss", "A dismissal below it goes to a person.", "P", ge=0, le=1)
    ] = Policy().dismissal_confidence
    certificate: Annotated[
        _Name | None, _option("Certificate", "Dismiss at the confidence certified for this run.", "RUN", on_form=False)
    ] = None
    audit_share: Annotated[
        float, _option("Share audited", "Of certified dismissals, reviewed blind.", "SHARE", on_form=False, gt=0, le=1)
    ] = 0.1

    @field_validator(*OF_A_PROVIDER)
    @classmethod
    def _needs_a_provider(cls, value: object, info: ValidationInfo) -> object:
        if value not in (None, MAX_OUTPUT_TOKENS) and info.data.get("provider") == OFFLINE:
            raise PydanticCustomError(
                "offline", f"the offline analyst uses no model or server; name a {option('provider')}"
            )
        if value is not None and info.field_name == "api" and info.data.get("provider") != "openai":
            raise PydanticCustomError("api", f"it needs {option('provider', 'openai')}")
        if value is not None and info.field_name == "review_model" and info.data.get("review_agent") != "same":
            raise PydanticCustomError("reviewer", f"it needs {option('review_agent', 'same')}")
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
        if value and info.data.get("provider", OFFLINE) not in (OFFLINE, RECORDED):
            raise PydanticCustomError("faults", "simulated faults are only for the offline analyst")
        return value

    @property
    def live(self) -> bool:
        """Something other than the offline analyst answers."""
        return self.provider != OFFLINE

    @property
    def recorded(self) -> bool:
        """Its `model` and `review_model` then say in words what answered. No model means the offline analyst."""
        return self.provider == RECORDED

    @property
    def by_offline_analyst(self) -> bool:
        """Here, or where it was recorded."""
        return not self.live or (self.recorded and self.model is None)

    @property
    def own_agent(self) -> bool:
        return ":" in self.provider

    @property
    def sees_images(self) -> bool:
        return self.charts == "on" or (self.charts == "auto" and self.base_url is None)

    @property
    def takes_all_cases(self) -> bool:
        return self.limit is None and not self.regression

    @property
    def policy(self) -> Policy:
        return Policy(self.anomaly_confidence, self.dismissal_confidence)

    @property
    def producer(self) -> str:
        """What wrote the findings, in words. Show it wherever they are shown."""
        if self.recorded:
            return f"a recording of {self.model or RunSpec(faults=self.faults).producer}"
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
        if self.review_agent == OFFLINE or self.by_offline_analyst:
            return "a recording of " * self.recorded + "the offline reviewer (rules, not a language model)"
        return self.model_copy(update={"model": self.review_model or self.model}).producer

    def differences(self, other: "RunSpec") -> dict[str, tuple[Any, Any]]:
        ours, theirs = self.model_dump(), other.model_dump()
        return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}


class Limits(BaseModel):
    """How one attempt at a run is carried out. They are no part of its spec."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_cost: Annotated[
        float | None, _option("Cost limit", "In US dollars, for all that was ever spent on it.", "USD")
    ] = None
    concurrency: Annotated[
        int, _option("Cases at once", "At most. A local server starts with two, and gets more if it keeps up.", "N")
    ] = DEFAULT_CONCURRENCY
    timeout: Annotated[
        int, _option("Seconds per request", "After that, it is sent again.", "SECONDS", ge=1, le=86_400)
    ] = ATTEMPT_SECONDS
    scheduler: Annotated[
        str | None, _option("Dask cluster", "For an offline run. Needs the dask extra.", "ADDRESS", on_form=False)
    ] = None


RUN_OPTIONS = RunSpec.model_fields | Limits.model_fields
CONFIGURABLE = tuple(name for name in RunSpec.model_fields if name not in {*EXTENT, "faults", "fault_seed"})
"""Those that a standing run takes."""
_Options = TypeVar("_Options", RunSpec, Limits)


def checked_options(declared: type[_Options], given: Mapping[str, object]) -> _Options:
    """From a user's options, or an InputError that names the wrong one."""
    try:
        return declared.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        name, why = str(problem["loc"][0]), problem["msg"]
        # A refused address is not repeated, since it may hold a password.
        value = "that" if name == "base_url" else repr(problem["input"])
        raise InputError(f"{option(name)} cannot be {value}: {why[:1].lower()}{why[1:]}.") from None


def make_spec(**options: object) -> RunSpec:
    return checked_options(RunSpec, options)


def prompts_have_no_effect() -> str:
    remedy = f"Name one with {option('provider')}."
    return f"Prompts have no effect on the offline analyst, which is not a language model. {remedy}"
