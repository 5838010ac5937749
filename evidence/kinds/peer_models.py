"""The same metric on other models."""

from casebench.data.series import ALL
from casebench.evidence.analysis.movement import move_over
from casebench.evidence.analysis.view import CaseView, Companion
from casebench.evidence.items import Values
from casebench.evidence.kinds.comparing import Row, compared, comparison, own_fields
from casebench.evidence.kinds.kind import Field
from casebench.evidence.kinds.topics import (
    words,
)

_FIELDS = {
    "models": Field("series", "Model", "Its whole population, over the periods of the case's own move"),
}


def _build(view: CaseView) -> Values:
    key = view.case.key
    same_metric = view.world.by_metric[key.metric]
    others = (s for s in same_metric if s.key.model != key.model and s.key.segment == ALL)

    def measure(other: Companion) -> Row:
        assert view.analysis is not None
        move = move_over(other.values, other.noise_scale, min(view.analysis.moved_periods, len(other.values) // 2))
        return abs(move.score), {"models": other.series.key.model, **own_fields(other, move)}

    return compared(view, others, measure, "No other model has recent data for this metric.")


KIND = comparison(
    "peer_models",
    "Other models",
    _build,
    _FIELDS,
    source="series:*/{metric}/all",
    shows=("population_shock",),
    topic=words(r"peer|models|other model|products"),
)
