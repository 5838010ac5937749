"""The kinds of evidence, one in each file, and then those that answer a question."""

from importlib import import_module

from casebench.evidence.kinds.asked import ASKED
from casebench.evidence.kinds.kind import EvidenceKind

_FILES = (
    "metric_snapshot",
    "data_quality",
    "triggered_checks",
    "historical_baseline",
    "unusualness",
    "seasonality",
    "recovery",
    "release_notes",
    "validation_rule",
    "segment_comparison",
    "related_metrics",
    "peer_models",
    "earlier_decisions",
)
KINDS: dict[str, EvidenceKind] = {name: import_module(f"{__name__}.{name}").KIND for name in _FILES}
"""In the order in which agents and people get them."""
KINDS |= {kind.name: kind for kind in ASKED}
