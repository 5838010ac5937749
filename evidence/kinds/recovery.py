"""The furthest recent excursion, and how far the series has come back."""

import math

import numpy as np

from casebench.data import clock
from casebench.evidence.analysis.robust import median
from casebench.evidence.analysis.view import CaseView, z
from casebench.evidence.items import Values
from casebench.evidence.kinds.kind import POINTS, EvidenceKind, Field, too_short
from casebench.evidence.kinds.topics import (
    words,
)

_RECOVERY_POINTS = 24
_TOPIC = words(
    r"recover|back|return|excursion|f[ua]rthest|peak|ago|remain|examin|trough|worst|dip|spike|extreme|half"
    r"|low point|high point|lowest|highest|deep|surge|slump|episode"
    r"|\bover\b[.,;]|normal|ended|retrac"
    r"|clos|bottom|revers|rebound|regain"
)
_FIELDS = {
    "periods_examined": Field("periods", "Periods examined", "The latest ones", words("examin|window|look|last")),
    "furthest_value": Field(
        "amount",
        "Furthest value",
        "Of those, the one furthest from expected",
        role="level",
        against=("expected_value", "lower_limit", "upper_limit"),
    ),
    "furthest_at": Field("time", "Time of the furthest value", "The peak of the excursion"),
    "furthest_z": Field("sigma", "Furthest distance from expected", "Negative below it", adjusted=True),
    "periods_since_furthest": Field("periods", "Periods since furthest", "0 if it is the latest"),
    "periods_beyond_half_way": Field("periods", "Periods more than half as far out", "The length of the excursion"),
    "periods_back": Field("periods", "Periods since it came back", "To less than half as far out"),
    "remaining_z": Field("sigma", "Distance that remains", "From expected, lately", adjusted=True),
    "share_returned": Field("share", "Share of the way back", "From the furthest value to expected"),
    "points": POINTS,
}


def _build(view: CaseView) -> Values:
    if (analysis := view.analysis) is None:
        return too_short(view)
    looked_at = max(3, min(_RECOVERY_POINTS, len(analysis.values) // 3))
    recent = analysis.deviations[-looked_at:]
    furthest = int(np.abs(recent).argmax())
    peak, since = float(recent[furthest]), looked_at - 1 - furthest
    away = recent * math.copysign(1, peak) > abs(peak) / 2
    back = looked_at - 1 - int(np.flatnonzero(away)[-1]) if away.any() else since
    now = median(recent[-min(back, 3) :]) if back else float(recent[-1])
    return {
        "periods_examined": looked_at,
        "furthest_value": view.amount(analysis.values[-1 - since]),
        "furthest_at": clock.to_iso(analysis.times[-1 - since]),
        "furthest_z": z(peak),
        "periods_since_furthest": since,
        "periods_beyond_half_way": int(away.sum()),
        "periods_back": back,
        "remaining_z": z(now),
        "share_returned": round(min(max(1 - now / peak, 0.0), 1.0), 2) if peak else 0.0,
    }


KIND = EvidenceKind(
    "recovery", "Recent excursion and return", _build, _FIELDS, "get_baseline", shows=("recovery",), topic=_TOPIC
)
