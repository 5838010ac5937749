"""A stored run, how far it has come, and what it has spent."""

from dataclasses import dataclass

from casebench.core.agents.prompts import Prompts
from casebench.core.domain.manifest import Manifest
from casebench.core.domain.spec import RunSpec


@dataclass(frozen=True)
class Run:
    """`done` counts results, one per case and trial."""

    name: str
    dataset: str
    spec: RunSpec
    manifest: Manifest
    prompts: Prompts
    created_at: int
    cases: int
    done: int

    @property
    def planned(self) -> int:
        return self.cases * self.spec.trials

    @property
    def unstarted(self) -> bool:
        """It never got a result, so it holds no claim to its name or its spec."""
        return self.done == 0 < self.planned

    @property
    def finished(self) -> bool:
        return self.done >= self.planned


@dataclass(frozen=True)
class Totals:
    """`failed` counts the results whose analyst or reviewer gave no answer."""

    failed: int = 0
    last_stored_at: int = 0


@dataclass(frozen=True)
class Spend:
    """Costs are in US dollars. None is unknown, which is not zero."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    unanswered: int = 0
    """Calls that were in flight at a stop. They may have been billed, and are in none of the figures above."""
    unanswered_cost: float | None = 0.0
    """The most that those can have cost."""
