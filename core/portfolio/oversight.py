"""What the agent closed without a person in a period, and how far people checked that."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import betaincinv

from casebench.core.domain.entries import BlindSample
from casebench.core.domain.incidents import IncidentCase
from casebench.core.domain.runs import Run
from casebench.core.runs.audits import Audit, audit_of
from casebench.core.runs.certificates import Issued, used_by
from casebench.core.store.record import read_record
from casebench.core.store.workspace import Store


@dataclass(frozen=True)
class Rechecked:
    """Dismissals that people settled afterwards, and those of them that they held to be real."""

    cases: int
    overturned: int

    @property
    def most_wrong(self) -> float:
        """Clopper and Pearson's one-sided 95% bound on the share that is real, if the cases are a random sample."""
        right = self.cases - self.overturned
        return float(betaincinv(self.overturned + 1, right, 0.95)) if right else 1.0


@dataclass(frozen=True)
class Oversight:
    """Each case is counted once among `dismissed`, `referred`, `blind` and `uninvestigated`."""

    run: Run | None
    cases: int
    dismissed: int
    referred: int
    blind: int
    """They wait for a blind review, so what the agent made of them is not told."""
    uninvestigated: int
    at_random: Rechecked
    by_choice: Rechecked
    certificate: Issued | None
    audit: Audit | None

    @property
    def unseen(self) -> int:
        return self.dismissed - self.at_random.cases - self.by_choice.cases


def oversight_of(store: Store, run: Run | None, cases: Sequence[IncidentCase]) -> Oversight:
    with read_record(store) as record:
        drawn = {case_id for sample in record.entries(BlindSample) for case_id in sample.cases}
    dismissed = [case for case in cases if case.auto_dismissed]
    settled = [case for case in dismissed if case.settlement == "settled"]
    at_random, by_choice = (
        Rechecked(len(own), sum(bool(case.held) for case in own))
        for own in ([case for case in settled if (case.case_id in drawn) == sampled] for sampled in (True, False))
    )
    blind, uninvestigated = sum(case.blind for case in cases), sum(case.status is None for case in cases)
    referred = len(cases) - len(dismissed) - blind - uninvestigated
    certificate = used_by(store, run) if run else None
    checks = at_random, by_choice, certificate, audit_of(store, certificate) if certificate else None
    return Oversight(run, len(cases), len(dismissed), referred, blind, uninvestigated, *checks)
