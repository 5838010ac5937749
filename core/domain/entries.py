"""Each kind of entry on the record. An entry is stored as JSON for good, so a new field needs a default."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, TypeAdapter

from casebench.core.domain.decisions import Basis, Extent, IncidentStatus, Ruling
from casebench.core.domain.manifest import Pins
from casebench.core.domain.record import StoredEntry
from casebench.core.domain.spec import RunSpec
from casebench.data.mechanisms import Severity
from casebench.data.series import Event, Rule

SYSTEM = "Casebench"
"""The actor of an entry that no person made."""
SettingName = Literal["second_person", "auto_dismissal"]
SETTING_DEFAULTS: dict[SettingName, bool] = {"second_person": False, "auto_dismissal": True}
_ENVELOPE = {"subject", "actor", "seq", "recorded_at", "hash", "stored_body"}


@dataclass(frozen=True)
class Entry:
    """Two are equal if they say the same of one subject, whoever said it and when. Storing fills in the rest."""

    kind: ClassVar[str]
    actor: str = field(compare=False)
    subject: str
    _: KW_ONLY
    seq: int = field(default=0, compare=False)
    recorded_at: int = field(default=0, compare=False)
    hash: str = field(default="", compare=False)
    stored_body: str = field(default="", compare=False, repr=False)

    @property
    def body(self) -> dict[str, Any]:
        return dict(_ADAPTERS[type(self)].dump_python(self, exclude=_ENVELOPE, by_alias=True))

    @classmethod
    def read(cls, stored: StoredEntry) -> Self:
        """Raises ValueError for a body that Casebench did not write."""
        entry: Self = _ADAPTERS[cls].validate_python(vars(stored) | stored.fields | {"stored_body": stored.body})
        return entry


@dataclass(frozen=True)
class Decision(Entry):
    """On a case. `anomaly` is what the reviewer holds to be so, None if that is left open."""

    kind = "decision"
    ruling: Ruling
    basis: Basis
    anomaly: bool | None
    awaiting_second: bool = False
    """A dismissal that does not count until a second person makes it too."""
    truth_revealed: bool = False
    """The reviewer had looked at the case's truth."""
    blind: bool = False
    """The reviewer gave `blind_verdict` before the agent's was shown."""
    blind_verdict: bool | None = None

    @property
    def case_id(self) -> str:
        return self.subject


@dataclass(frozen=True)
class IncidentDecision(Entry):
    """On an incident. Without a `status` it is only a note. Dates are ISO; an acceptance without one is for good."""

    kind = "incident"
    dataset: str
    status: IncidentStatus | None
    note: str
    owner: str | None
    due: str | None
    ticket: str | None
    until: str | None
    awaiting_second: bool
    decided: list[str]
    """The cases that got a decision with it."""
    severity: Severity
    seen: dict[str, Extent]
    """By the ID of each case that it had, how far that case's trouble had gone. "Worse" is measured from this."""


@dataclass(frozen=True)
class Regrouping(Entry):
    """These cases move from the incident `out_of` into the one that is its subject: a split or a merge."""

    kind = "regrouping"
    dataset: str
    out_of: str
    case_ids: list[str]
    staying: list[str] = field(default_factory=list)
    """The cases that a split leaves behind."""


@dataclass(frozen=True)
class ReleaseNoteAdded(Entry):
    """To a dataset, by hand. It can excuse a movement, so it is on the record."""

    kind = "release_note"
    event: Event


@dataclass(frozen=True)
class RuleChange(Entry):
    """A model's owner or limits were edited in the dataset that is its subject. `change` says from what to what."""

    kind = "rule_change"
    model: str
    change: str
    reason: str
    rules: list[Rule]


@dataclass(frozen=True)
class SignedReport(Entry):
    """On the models of the dataset that is its subject, or on one. The file is the entry's snapshot."""

    kind = "model_report"
    model: str | None
    first_day: str
    last_day: str
    sha256: str


@dataclass(frozen=True)
class Reconfiguration(Entry):
    """A dataset's standing run goes by another spec, or by other versions, from now on."""

    kind = "configuration"
    spec: RunSpec
    changes: list[str]


@dataclass(frozen=True)
class Assignment(Entry):
    """Of a case. None takes an assignment away."""

    kind = "assignment"
    assignee: str | None


@dataclass(frozen=True)
class BlindVerdict(Entry):
    """On a case. `anomaly` is None if the reviewer could not tell. `blind` is False if they had seen an answer."""

    kind = "blind_verdict"
    anomaly: bool | None
    blind: bool
    evidence_version: str


@dataclass(frozen=True)
class BlindRequired(Entry):
    """The case opens blind for everyone."""

    kind = "blind_required"


@dataclass(frozen=True)
class BlindSample(Entry):
    """Of a run's cases. Audits and samples to label share this kind, so that it does not say which were dismissed."""

    kind = "blind_sample"
    cases: list[str]
    certificate: Annotated[str | None, Field(alias="for")]
    """The key of the certificate that is audited, or None for labelling."""


@dataclass(frozen=True)
class Reveal(Entry):
    """The person who is its subject looked at the truth of these cases."""

    kind = "reveal"
    case_ids: list[str]


@dataclass(frozen=True)
class Setting(Entry):
    """Its subject is a `SettingName`."""

    kind = "setting"
    on: bool


@dataclass(frozen=True)
class RegressionChange(Entry):
    """A case joins or leaves its dataset's regression set."""

    kind = "regression_set"
    dataset: str
    member: bool


@dataclass(frozen=True)
class Registration(Entry):
    """Its subject is a release contract's hash."""

    kind = "contract"
    name: str
    owner: str
    scope: str


@dataclass(frozen=True)
class SignOff(Entry):
    """Of a run, under a contract. The fields from `model` on are the versions that it holds for."""

    kind = "sign_off"
    contract: str
    contract_hash: str
    scope: str
    owner: str
    producer: str
    registered_before_run: bool
    runs: list[str]
    results_hash: str
    unpinned: list[str]
    limits: list[str]
    model: str
    prompt: str
    tools: str
    policy: str
    scorer: str
    evidence: str = "1"


@dataclass(frozen=True)
class Certificate(Entry):
    """What is claimed of a run. `scope` names its configuration and its data source together."""

    kind = "certificate"
    run: str
    spec: RunSpec
    pins: Pins
    source: str
    scope: str
    labels: str
    alpha: float
    threshold: float
    incidents: int
    misses: int
    dismissed_share: float
    tolerated_share: float
    audits_to_notice: int | None
    memory: int | None = None
    """The last entry on the record that its findings had learned from. None if they had not learned."""


@dataclass(frozen=True)
class CertificateUse(Entry):
    """A run goes by the certificate in `entry`, which the run `of` earned."""

    kind = "certificate_used"
    entry: int
    of: str
    scope: str
    audit_share: float


@dataclass(frozen=True)
class Revocation(Entry):
    """Its subject is a scope, and it ends every certificate of that scope that was issued before it."""

    kind = "revocation"
    entry: int
    of: str
    tolerated_share: float
    drawn: int
    audited: int
    misses: int
    evidence: float


@dataclass(frozen=True)
class Reinstatement(Entry):
    """Corrected verdicts have taken away the ground for the entry `revocation`. Its subject is the same scope."""

    kind = "reinstatement"
    revocation: int
    of: str
    audited: int
    misses: int


ENTRY_KINDS = {each.kind: each for each in Entry.__subclasses__()}
_ADAPTERS = {each: TypeAdapter[Any](each) for each in ENTRY_KINDS.values()} | {Entry: TypeAdapter[Any](Entry)}
