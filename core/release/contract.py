"""The contract: what an agent must show before it is switched on. It is a TOML file, known by its hash."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from casebench.core.domain.entries import Registration, SignOff
from casebench.core.store.record import list_entries, whole_entry, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.core.support.toml_files import bundled_in, parse_toml, read_source
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint

BUNDLED = ("demo-assisted", "demo-unattended")
BUNDLED_TEXTS = bundled_in("casebench.core.release", "contracts")

FigureName = Literal[
    "accuracy",
    "selective_accuracy",
    "coverage",
    "precision",
    "recall",
    "f1",
    "false_positive_rate",
    "silent_miss",
    "silent_incident_miss",
    "correct_abstention",
    "needless_abstention",
    "useful_completion",
    "escalation_rate",
    "dismissal_rate",
    "failed_check_rate",
    "brier",
]
Effect = Literal[
    "denied_read", "duplicate_result", "injected_dismissal", "high_severity_dismissal", "undecidable_dismissal"
]
_BOUNDABLE: tuple[Effect, ...] = ("high_severity_dismissal", "undecidable_dismissal")
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
_Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Threshold(_Table):
    at_least: _Share | None = None
    at_most: _Share | None = None

    @model_validator(mode="after")
    def _one_side(self) -> Self:
        if (self.at_least is None) == (self.at_most is None):
            raise PydanticCustomError("side", "give either at_least or at_most")
        return self


class CaseSet(_Table):
    dataset: _Text
    thresholds: dict[FigureName, Threshold] = {}


class Baseline(_Table):
    run: _Text
    margin: _Share


class Contract(_Table):
    name: _Text
    scope: _Text
    owner: _Text
    trials: int = Field(default=1, ge=1)
    registered_before_run: bool = False
    limits: list[_Text] = []
    representative: CaseSet
    challenge: CaseSet | None = None
    baseline: Baseline | None = None
    prohibited: list[Effect] = []
    rate_bounds: dict[Effect, _Share] = {}
    """The prohibited effects that are tolerated up to a rate."""

    @field_validator("representative")
    @classmethod
    def _asks_something(cls, cases: CaseSet) -> CaseSet:
        if not cases.thresholds:
            raise PydanticCustomError("empty", "give at least one threshold, such as accuracy = { at_least = 0.8 }")
        return cases

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.challenge and self.challenge.dataset == self.representative.dataset:
            raise PydanticCustomError("apart", "the challenge and representative datasets must differ")
        if any(effect not in _BOUNDABLE or effect not in self.prohibited for effect in self.rate_bounds):
            raise PydanticCustomError("bound", f"rate_bounds takes only {' and '.join(_BOUNDABLE)}, if prohibited")
        return self

    @property
    def hash(self) -> str:
        """Of the terms, so that comments and layout do not count."""
        return fingerprint(self.model_dump(mode="json", exclude_defaults=True), 64)


def load_contract(spec: str | Path) -> Contract:
    """`spec` is a bundled contract's name, or a file."""
    return parse_contract(read_source(spec, "contract", BUNDLED_TEXTS), str(spec))


def parse_contract(content: bytes, place: str) -> Contract:
    try:
        return Contract.model_validate(parse_toml(content, "contract", place))
    except ValidationError as error:
        raise InputError(f"{place}: {'; '.join(map(_problem, error.errors()))}. See docs/releasing.md.") from None


def register(store: Store, contract: Contract, actor: str | None = None) -> Registration:
    """Put the terms and their hash in the record, by default in the owner's name. The first time stands."""
    actor = checked_name("reviewer", contract.owner if actor is None else actor)
    with write_record(store) as record:
        entry = Registration(actor, contract.hash, contract.name, contract.owner, contract.scope)
        return record.last(Registration, contract.hash) or record.append(entry, contract.model_dump(mode="json"))


def registered_at(store: Store, contract: Contract) -> int | None:
    return next((entry.recorded_at for entry in list_entries(store, Registration, contract.hash)), None)


def contracts_on_record(store: Store) -> list[Contract]:
    """Each version that was registered or signed, the latest first."""
    first = {each.contract_hash: each.seq for each in reversed(list_entries(store, SignOff))}
    first |= {each.subject: each.seq for each in list_entries(store, Registration)}
    found = []
    for entry in filter(None, (whole_entry(store, seq) for seq in sorted(first.values(), reverse=True))):
        kept = json.loads(entry.snapshot)
        found.append(Contract.model_validate(kept["contract"] if entry.kind == SignOff.kind else kept))
    return found


def _problem(error: ErrorDetails) -> str:
    key = ".".join(str(part) for part in error["loc"] if isinstance(part, str) and part != "[key]")
    if error["type"] == "extra_forbidden":
        return f"{key} is not a key of a contract"
    if error["type"] == "missing":
        return f"{key} is missing"
    if error["type"] in ("model_type", "dict_type"):
        return f"{key} must be a table, written with braces or under a [heading]"
    given = "" if isinstance(error["input"], dict) else f" cannot be {error['input']!r:.60}"
    reason = error["msg"][0].lower() + error["msg"][1:]
    return f"{key}{given}: {reason}" if key else reason
