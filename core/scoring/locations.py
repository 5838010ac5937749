"""How well findings say where a movement lies. A slice is right only if it matches exactly."""

import json
from dataclasses import asdict, dataclass

import pandas as pd

from casebench.core.scoring.figures import Report
from casebench.core.scoring.intervals import Estimate, rate, rate_among


@dataclass(frozen=True)
class LocationScores:
    """Among the cases whose location is known, with those where no slice is to blame."""

    exact: Estimate
    """The finding names all the true slices and no other."""
    f1: Estimate
    """Over all slices. Its `n` counts cases with a true or a named one."""
    right_and_located: Estimate


def location(rows: pd.DataFrame) -> LocationScores | None:
    if "location" not in rows or not (known := rows["location"].notna()).any():
        return None
    true, named = (rows[name].astype(object).fillna("[]").map(_slices) for name in ("location", "located"))
    exact = (true == named) & rows["has_finding"].astype("boolean").fillna(False).astype(bool)
    each = [
        (where in a and where in b, case, cluster)
        for a, b, case, cluster in zip(
            true[known], named[known], rows["case_id"][known], rows["cluster"][known], strict=True
        )
        for where in sorted(a | b)
    ]
    slices = pd.DataFrame(each, columns=["hit", "case_id", "cluster"])
    overlap = rate(slices["hit"].astype(bool), slices["case_id"], slices["cluster"])
    value, low, high = (None if x is None else 2 * x / (1 + x) for x in (overlap.value, overlap.low, overlap.high))
    both = rate_among(rows, exact & rows["right"], known)
    return LocationScores(rate_among(rows, exact, known), Estimate(value, low, high, overlap.n), both)


def location_figures(rows: pd.DataFrame) -> Report | None:
    """Each key of `figures.LOCATION`, as plain data."""
    return asdict(scores) if (scores := location(rows)) else None


def _slices(text: str) -> frozenset[str]:
    return frozenset(map(json.dumps, json.loads(text)))
