"""All the evidence for one case. Generated and imported cases go through the same builders."""

from collections.abc import Callable
from typing import NamedTuple

from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.series import World
from casebench.evidence import comparisons, current, history, records
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import Evidence, EvidenceItem, Kind, Values, evidence_id


class _Builder(NamedTuple):
    kind: Kind
    title: str
    build: Callable[[CaseView], Values]
    source: str
    """Items that are derived from the same data name the same source."""


_OWN = "series:{model}/{metric}/{segment}"
_BUILDERS = (
    _Builder("metric_snapshot", "Latest values", current.metric_snapshot, _OWN),
    _Builder("data_quality", "Data quality", current.data_quality, _OWN),
    _Builder("triggered_checks", "Threshold checks", current.triggered_checks, _OWN),
    _Builder("historical_baseline", "Baseline and precedents", history.historical_baseline, _OWN),
    _Builder("seasonality", "Earlier seasons", history.seasonality, _OWN),
    _Builder("recovery", "Recent excursion and return", history.recovery, _OWN),
    _Builder("release_notes", "Release notes", records.release_notes, "events:{model}"),
    _Builder("validation_rule", "Validation rule", records.validation_rule, "rules:{model}/{metric}"),
    _Builder("segment_comparison", "Other segments", comparisons.segment_comparison, "series:{model}/{metric}/*"),
    _Builder("related_metrics", "Related metrics", comparisons.related_metrics, "series:{model}/*/{segment}"),
    _Builder("peer_models", "Other models", comparisons.peer_models, "series:*/{metric}/all"),
)
TITLES: dict[Kind, str] = {builder.kind: builder.title for builder in _BUILDERS}


def build_evidence(world: World, case: Case) -> Evidence:
    """One item of every kind; one that cannot be computed says why."""
    view = CaseView(world, case)
    as_of = clock.to_iso(case.as_of)
    last_value_at = clock.to_iso(view.series.times[-1]) if len(view.series) else as_of
    names = case.key._asdict()
    return tuple(
        EvidenceItem(
            evidence_id(case.case_id, kind),
            kind,
            title,
            build(view),
            source.format_map(names),
            last_value_at if source.startswith("series:") else as_of,
        )
        for kind, title, build, source in _BUILDERS
    )
