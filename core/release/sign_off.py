"""A person's signature under a pass, and whether it still holds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from casebench.core.domain.entries import SignOff
from casebench.core.domain.runs import Run
from casebench.core.release.contract import Contract
from casebench.core.release.gate import Gate, evaluate
from casebench.core.release.versions import changed, run_differs, same_settings
from casebench.core.store.attempts import state_hash
from casebench.core.store.record import list_entries, write_record
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.data import clock
from casebench.data.errors import CasebenchError


class NotPassed(CasebenchError):
    """Nothing was signed."""

    exit_code = 1


@dataclass(frozen=True)
class Signed:
    """`changes` says what is no longer as it was signed. With any, the sign-off is out of date."""

    reviewer: str
    signed_at: str
    run: str
    hash: str
    changes: tuple[str, ...]

    @property
    def words(self) -> str:
        signed = f'{self.reviewer} signed off "{self.run}" at {self.signed_at}.'
        return f"Out of date: {signed} {' '.join(self.changes)}" if self.changes else f"{signed} It is up to date."


def sign_off(store: Store, run: str, contract: Contract, reviewer: str, challenge: str | None = None) -> SignOff:
    """Judge the run again, and sign only a pass. Signing the same thing twice stores it once."""
    reviewer = checked_name("reviewer", reviewer)
    gate = evaluate(store, run, contract, challenge)
    for each in gate.runs:
        each.refuse_if_recorded("signed off")
    if gate.result != "pass":
        unmet = ", ".join(dict.fromkeys(each.name.replace("_", " ") for each in gate.criteria if each.result != "pass"))
        raise NotPassed(f'Only a pass can be signed, and the result of "{run}" is: {gate.result} ({unmet}).')
    names = [each.name for each in gate.runs]
    entry = SignOff(
        *(reviewer, run, contract.name, contract.hash, contract.scope, contract.owner, gate.run.spec.producer),
        *(gate.registered_before_run, names, state_hash(store, names), list(gate.unpinned), list(gate.limits)),
        **dict[str, Any](gate.versions),
    )
    with write_record(store) as record:
        same = (each for each in record.entries(SignOff, run) if (each.actor, each) == (reviewer, entry))
        return next(same, None) or record.append(entry, _snapshot(gate))


def sign_offs(store: Store, gate: Gate) -> list[Signed]:
    """The run's own under this contract's name, newest first, each held against the run as it is today."""
    entries = [each for each in list_entries(store, SignOff, gate.run.name) if each.contract == gate.contract.name]
    known = list_runs(store) if entries else []
    return [
        Signed(
            each.actor, clock.readable(each.recorded_at), each.subject, each.hash, _changes(store, each, gate, known)
        )
        for each in reversed(entries)
    ]


def _changes(store: Store, entry: SignOff, gate: Gate, known: Sequence[Run]) -> tuple[str, ...]:
    found = []
    signed = {part: getattr(entry, part) for part in gate.versions}
    if parts := changed(signed, gate.versions):
        found.append(f"Changed since: {', '.join(parts)}.")
    for run in known:
        later = run.created_at > entry.recorded_at and same_settings(run.spec, gate.run.spec)
        if later and (others := [part for part in run_differs(run, signed) if part not in parts]):
            found.append(f'Changed in the later run "{run.name}": {", ".join(others)}.')
    if entry.contract_hash != gate.contract.hash:
        found.append("The contract's terms have changed.")
    if entry.results_hash != state_hash(store, entry.runs):
        found.append("The results, cases or labels that were signed have changed.")
    if not found and gate.result != "pass":
        found.append("The run no longer passes.")
    return tuple(found)


def _snapshot(gate: Gate) -> dict[str, Any]:
    return {
        "contract": gate.contract.model_dump(mode="json"),
        "criteria": [asdict(each) for each in gate.criteria],
        "sets": [asdict(each) for each in gate.sets],
        "runs": {run.name: {"spec": run.spec.model_dump(mode="json"), **asdict(run.manifest)} for run in gate.runs},
    }
