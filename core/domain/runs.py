"""A stored run, how far it has come, and what it has spent."""

from dataclasses import dataclass, replace

from casebench.core.agents.prompts import Prompts
from casebench.core.domain.manifest import Manifest
from casebench.core.domain.spec import RunSpec
from casebench.data.errors import InputError


@dataclass(frozen=True)
class EarlierSpec:
    """What a standing run went by for the results that it stored up to a time."""

    until: int
    spec: RunSpec
    prompts: Prompts


@dataclass(frozen=True)
class Run:
    """`done` counts results, one per case and trial. `earlier` is oldest first."""

    name: str
    dataset: str
    spec: RunSpec
    manifest: Manifest
    prompts: Prompts
    created_at: int
    cases: int
    done: int
    earlier: tuple[EarlierSpec, ...] = ()

    def at(self, stored_at: int) -> "Run":
        """With the spec that made a result of that time."""
        then = next((each for each in self.earlier if stored_at <= each.until), None)
        return replace(self, spec=then.spec, prompts=then.prompts) if then else self

    @property
    def producer(self) -> str:
        """All that has written its findings, or is to write the next."""
        producers = dict.fromkeys([*(each.spec.producer for each in self.earlier), self.spec.producer])
        return ", and for any later cases by ".join(producers)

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

    def refuse_if_recorded(self, doing: str) -> None:
        """`doing` ends the sentence "it cannot be ..."."""
        if self.spec.recorded:
            raise InputError(
                f'The run "{self.name}" is a recording that was opened from a file, so it cannot be {doing}. Start a '
                "run of your own, under another name."
            )


@dataclass(frozen=True)
class Totals:
    """`failed` counts the results whose analyst or reviewer gave no answer."""

    failed: int = 0
    last_stored_at: int = 0
    findings: int = 0


@dataclass(frozen=True)
class Spend:
    """Costs are in US dollars. None is unknown, which is not zero."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    unanswered: int = 0
    """Calls that timed out, were dropped or were in flight at a stop. They may have been billed for more."""
    unanswered_cost: float | None = 0.0
    """The most that those can have cost, beyond `cost`."""
    estimated: bool = False
    """Some tokens were worked out from a text's length, and their cost with them."""
