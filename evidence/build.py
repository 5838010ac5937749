"""All the evidence for one case. Generated and imported cases go through the same builders."""

from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.series import World
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import Evidence, EvidenceItem, evidence_id
from casebench.evidence.kinds import KINDS


def build_evidence(world: World, case: Case) -> Evidence:
    """One item of every kind that rests on the data; one that cannot be computed says why."""
    view = CaseView(world, case)
    as_of = clock.to_iso(case.as_of)
    last_value_at = clock.to_iso(view.series.times[-1]) if len(view.series) else as_of
    names = case.key._asdict()
    return tuple(
        EvidenceItem(
            evidence_id(case.case_id, kind.name),
            kind.name,
            kind.title,
            kind.build(view),
            kind.source.format_map(names),
            last_value_at if kind.source.startswith("series:") else as_of,
        )
        for kind in KINDS.values()
        if kind.build
    )
