"""Which slices a movement lies in: found by a search, or listed along one dimension."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from casebench.data import clock
from casebench.data.cubes import Slice, slice_name
from casebench.evidence.analysis import locating
from casebench.evidence.analysis.contrast import Contrast
from casebench.evidence.drilling.arguments import Since, Where
from casebench.evidence.drilling.reach import Reach, short
from casebench.evidence.drilling.standing import rounded, standing
from casebench.evidence.items import UNAVAILABLE, Evidence, Values
from casebench.evidence.kinds.asked import BREAKDOWN, LOCATION
from casebench.evidence.tools.tool import tool

_LISTED = 10
_TOO_SHORT: Values = {UNAVAILABLE: "It takes values both before and since that time."}


@tool(
    "Search every slice of up to three dimensions for those that carry the movement, with their shares of it. It also "
    "tells when the movement is everywhere, or only a change of mix."
)
def locate(
    reach: Reach,
    where: Where = None,
    without: Annotated[
        list[dict[str, str | int]] | None,
        Field(description="Slices to leave out, such as one that is already explained.", max_length=5),
    ] = None,
    since: Since = None,
) -> Evidence:
    inside, start = reach.slice(where), reach.start(since)
    left_out = sorted(filter(None, map(reach.slice, without or ())), key=slice_name)
    values = _TOO_SHORT
    if found := reach.contrast(reach.cells(inside, left_out), start):
        location = locating.locate(found)
        slices = [reach.slice({**inside, **each}) for each in location.slices]
        views = (reach.view_of(reach.cells(each).total()) for each in slices)
        starts = [clock.to_iso(a.times[-a.moved_periods]) if (a := view.analysis) else None for view in views]
        values = {"pattern": location.pattern, **_split(reach, found, inside, slices, start, location.pattern == "mix")}
        values |= {"slice_starts": starts, "left_out": "; ".join(map(named, left_out))}
    about = "; ".join([*filter(None, [named(inside)]), *(f"without {named(each)}" for each in left_out)])
    return (reach.item(LOCATION, (inside, left_out, start), about, values),)


@tool("How each value of one dimension moved, within a slice, and what its move and its share of records add.")
def break_down(
    reach: Reach,
    dimension: Annotated[str, Field(description="One of the case's dimensions.")],
    where: Where = None,
    since: Since = None,
) -> Evidence:
    dimension, inside, start = reach.dimension(dimension), reach.slice(where), reach.start(since)
    values = _TOO_SHORT
    if found := reach.contrast(reach.cells(inside), start):
        codes, labels = found.cube.codes[found.cube.dimensions.index(dimension)], found.cube.labels[dimension]
        added = (found.sum_now - found.usual * found.weight_now) / found.weight_now.sum() + found.by_mix
        present = np.flatnonzero(np.bincount(codes, found.weight_now + found.weight_before))
        most = present[np.argsort(-np.abs(np.bincount(codes, added))[present], kind="stable")[:_LISTED]]
        slices = [reach.slice({**inside, dimension: labels[code]}) for code in most]
        values = _split(reach, found, inside, slices, start) | {"dimension": dimension, "slices_in_all": len(present)}
    about = f"by {dimension}" + (f", within {named(inside)}" if inside else "")
    return (reach.item(BREAKDOWN, (dimension, inside, start), about, values),)


def named(where: Slice) -> str:
    return slice_name({short(name): short(value) for name, value in where.items()})


def _split(
    reach: Reach, found: Contrast, inside: Slice, slices: Sequence[Slice], start: int, of_mix: bool | None = None
) -> Values:
    """A slice's share is that of its own movement or, with `of_mix`, that of the mix. By default it is of both."""
    members = [found.cube.members(each) for each in slices]
    stands = [standing(reach.view_of(reach.cells(each).total()), start) for each in slices]
    now, before = [found.now(cells) for cells in members], [found.before(cells) for cells in members]
    mix, total = float(found.by_mix.sum()), found.now(found.everything) or 0.0
    parts = [mix if of_mix else found.within(cells) + (of_mix is None) * found.by_mix[cells].sum() for cells in members]
    return {
        "slices": [named(each) for each in slices],
        "shares_of_change": [round(float(part / found.change), 2) + 0.0 if found.change else None for part in parts],
        "record_shares_before": [rounded(found.weight_before[c].sum() / found.weight_before.sum(), 3) for c in members],
        "record_shares_now": [rounded(found.weight_now[c].sum() / found.weight_now.sum(), 3) for c in members],
        "values_before": [rounded(value) for value in before],
        "values_now": [rounded(value) for value in now],
        "shifts": [None if a is None or b is None else rounded(a - b, 3) for a, b in zip(now, before, strict=True)],
        "shift_sizes_z": [each.size for each in stands],
        "shift_scores_z": [each.score for each in stands],
        "shift_peaks_z": [each.earlier_peak for each in stands],
        "within": named(inside),
        "since": clock.to_iso(start),
        "since_periods": int(np.count_nonzero(found.cube.periods >= start)),
        "total_before": rounded(total - found.change),
        "total_now": rounded(total),
        "change_within": rounded(found.within(found.everything), 3),
        "change_of_mix": rounded(mix, 3),
    }
