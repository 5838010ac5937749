"""Slices, and where a finding puts a movement, in a reviewer's words."""

import re
from collections.abc import Sequence

from casebench.core.domain.datasets import Dataset
from casebench.core.render.words import percent
from casebench.core.review.drilling import LocatedSlice, Whereabouts
from casebench.data.cubes import Slice
from casebench.evidence.drilling.reach import short
from casebench.evidence.drilling.slices import named

_MOST_NAMED = 5
_WHOLE, _TWICE = 0.995, 2


def slice_words(where: Slice, dataset: Dataset | None = None) -> str:
    """Such as "region north, channel web". With a dataset, in the order of its dimensions."""
    order = [name for name in dataset.dimensions if name in where] if dataset else []
    return ", ".join(f"{short(name)} {short(where[name])}" for name in dict.fromkeys([*order, *where]))


def location_words(slices: Sequence[Slice], dataset: Dataset | None = None) -> str:
    more = f"; and {len(slices) - _MOST_NAMED:,} more" if len(slices) > _MOST_NAMED else ""
    return "; ".join(slice_words(each, dataset) for each in slices[:_MOST_NAMED]) + more


def with_slice_words(text: str, dataset: Dataset | None) -> str:
    """A text in which slices are written as the tools write them: "region=north"."""
    if dataset is None or not dataset.dimensions:
        return text
    names = "|".join(re.escape(short(name)) for name in dataset.dimensions)
    return re.sub(rf"(?<![^\s(])({names})=", r"\1 ", text)


def unsaid_location(summary: str, slices: Sequence[Slice], dataset: Dataset) -> str | None:
    """A sentence that says where, unless the summary names every slice."""
    said = with_slice_words(summary, dataset)
    pairs = (slice_words({name: value}) for each in slices for name, value in each.items())
    if all(re.search(rf"{re.escape(pair)}(?!\w)", said) for pair in pairs):
        return None
    return f"Where: {location_words(slices, dataset)}."


def whereabouts_sentence(found: Whereabouts, dataset: Dataset) -> str:
    search, pattern = found.search, found.search.get("pattern")
    if pattern == "mix" and [named(each.where) for each in found.slices] in ([], search["slices"]):
        before, now = (percent(search[name][0]) for name in ("record_shares_before", "record_shares_now"))
        name = with_slice_words(search["slices"][0], dataset)
        return f"The mix changed, not the slices: {name} went from {before} to {now} of the records."
    if found.slices:
        more = f"; and in {len(found.slices) - _MOST_NAMED:,} more" if found.slices[_MOST_NAMED:] else ""
        return f"The finding puts it in {'; and in '.join(map(_carrying, found.slices[:_MOST_NAMED]))}{more}."
    if pattern == "everywhere":
        return "It moved everywhere: no slice stands out."
    return "No slice moved by more than its noise." if pattern == "nowhere" else "The finding names no slice."


def _carrying(located: LocatedSlice) -> str:
    name, share = slice_words(located.where), located.share
    if not located.known:
        return f"{name}, which has no records up to the case's time"
    if share is None:
        return name
    if not 0 < share < _TWICE:
        return f"{name}, whose movement the total hardly shows"
    return f"{name}, which carries {'all' if share >= _WHOLE else percent(share)} of the change"
