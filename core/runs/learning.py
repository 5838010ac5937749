"""What a run learns from: the decisions on its dataset, as the record had them at one entry."""

from collections.abc import Iterator
from functools import cached_property

from casebench.core.domain.datasets import Dataset, StoredCase
from casebench.core.domain.entries import BlindRequired, Decision, Regrouping
from casebench.core.domain.incidents import IncidentCase, regrouped
from casebench.core.store.cases import list_cases, load_evidence
from casebench.core.store.incidents import incident_cases
from casebench.core.store.record import list_entries, read_record
from casebench.core.store.workspace import Store
from casebench.data.series import SeriesKey
from casebench.evidence import items
from casebench.evidence.analysis.likeness import movement_in
from casebench.evidence.items import Evidence
from casebench.evidence.memory import DecidedCase, HumanVerdict, Memory

_EXPLANATIONS = ("planned_change", "definition_change", "small_sample")
_PAGE_CASES = 1000


class Lessons:
    """Up to the entry `until`. Under a certificate, dismissals count only up to `dismissals_until`.

    Nothing is read before it is needed, so that an update with no new case costs nothing here.
    """

    def __init__(self, store: Store, dataset: Dataset, until: int, dismissals_until: int) -> None:
        self._store, self._dataset, self.until, self._dismissals_until = store, dataset, until, dismissals_until

    def evidence_for(self, stored: StoredCase, evidence: Evidence) -> Evidence:
        item = self._memory.item_for(stored.case, self._incidents[stored.case.case_id], evidence)
        return (item,) if item else ()

    def touched_since(self, seq: int) -> list[str]:
        """The undecided cases that may have something to learn or unlearn from the entries after this one.

        A new decision reaches back to the later cases of its own series, and a changed one to those of all.
        """
        if seq >= self.until:
            return []
        earlier = {each.case_id for each in self._decisions if each.seq <= seq}
        moved = {case for each in self._moves if each.seq > seq for case in (*each.case_ids, *each.staying)}
        starts: dict[SeriesKey | None, int] = {}
        for each in self._decisions:
            if each.seq > seq or each.case_id in moved:
                reach = None if each.case_id in earlier else each.basis.key
                starts[reach] = min(starts.get(reach, each.basis.as_of), each.basis.as_of)
        # A blind case is to be compared with the finding that it was drawn on.
        kept = {each.subject for each in (*self._decisions, *list_entries(self._store, BlindRequired))}
        return [
            case.case_id
            for case in self._cases
            if case.case_id not in kept
            if case.case_id in moved or any(case.as_of > starts.get(reach, case.as_of) for reach in (case.key, None))
        ]

    @cached_property
    def _decisions(self) -> list[Decision]:
        with read_record(self._store) as record:
            return record.decisions_in(self._dataset.name, self.until)

    @cached_property
    def _moves(self) -> list[Regrouping]:
        return [each for each in list_entries(self._store, Regrouping) if each.dataset == self._dataset.name]

    @cached_property
    def _cases(self) -> list[IncidentCase]:
        return incident_cases(self._store, self._dataset, "")

    @cached_property
    def _incidents(self) -> dict[str, frozenset[str]]:
        groups = regrouped(self._cases, self._moves).items()
        return {case.case_id: frozenset([own, case.placed_in]) for own, members in groups for case in members}

    @cached_property
    def _memory(self) -> Memory:
        return Memory(list(self._decided()))

    def _decided(self) -> Iterator[DecidedCase]:
        last = {each.case_id: each for each in self._decisions}
        counted = {case_id: each for case_id, each in last.items() if self._counts(each)}
        cases = [each for each in list_cases(self._store, self._dataset.name) if each.case.case_id in counted]
        for start in range(0, len(cases), _PAGE_CASES):
            page = cases[start : start + _PAGE_CASES]
            rendered = load_evidence(self._store, {each.evidence_key for each in page})
            for stored in page:
                case, decision = stored.case, counted[stored.case.case_id]
                if movement := movement_in(items.parse(rendered[stored.evidence_key])):
                    said = _verdict(decision), decision.ruling.note
                    yield DecidedCase(
                        case.case_id, case.key, case.as_of, self._incidents[case.case_id], *said, movement
                    )

    def _counts(self, decision: Decision) -> bool:
        """One that was made after a look at the label would carry that label to the agent."""
        if decision.anomaly is None or decision.awaiting_second or decision.truth_revealed:
            return False
        return decision.anomaly or decision.seq <= self._dismissals_until


def _verdict(decision: Decision) -> HumanVerdict:
    if decision.anomaly:
        return "confirmed"
    agreed = decision.basis.agent_mechanism if decision.ruling.action == "approve" else None
    return "explained" if (decision.ruling.mechanism or agreed) in _EXPLANATIONS else "dismissed"
