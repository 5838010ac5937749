"""The kinds of evidence that answer a question. Each item holds one answer, so a case can have several of a kind."""

from collections.abc import Mapping
from typing import Any

from casebench.evidence.kinds.kind import Chart, EvidenceKind, Field

_WITHIN = Field("slice", "Within", "The slice that was asked about; empty for the total")
_SINCE = Field("time", "Since", "The periods from then on are set against those before")
_STANDING = {
    "values_before": Field("amount", "Usual", "What it was before", role="level"),
    "values_now": Field("amount", "Now", "Its mean since then", role="level", against=("values_before",)),
    "shifts": Field("amount", "Change", "Now minus usual", role="change", against=("values_before",)),
    "shift_sizes_z": Field("sigma", "Size", "That change, over its own usual spread", adjusted=True),
    "shift_scores_z": Field(
        "score", "Strength", "Over its standard error. The best of many reaches 4 by chance", adjusted=True
    ),
    "shift_peaks_z": Field(
        "sigma", "Largest earlier move", "Of the same length, either way", adjusted=True, role="size"
    ),
}
_SPLIT = {
    "slices": Field("slice", "Slice", "Within the one that was asked about"),
    "shares_of_change": Field("share", "Share of the change", "Of the change in what was asked about"),
    "record_shares_before": Field("share", "Usual share of records", "Before", role="level"),
    "record_shares_now": Field(
        "share", "Share of records now", "Since then", role="level", against=("record_shares_before",)
    ),
    **_STANDING,
    "within": _WITHIN,
    "since": _SINCE,
    "since_periods": Field("periods", "Periods since", "Up to the case"),
    "total_before": Field("amount", "Usual value of the whole", "Of what was asked about", role="level"),
    "total_now": Field("amount", "The whole now", "Since then", role="level", against=("total_before",)),
    "change_within": Field("amount", "Change within cells", "What their own movement adds", role="change"),
    "change_of_mix": Field("amount", "Change of mix", "What their changed shares of records add", role="change"),
}


def _shares(values: Mapping[str, Any]) -> Chart | None:
    shares = [100 * (share or 0) for share in values.get("shares_of_change", ())]
    return Chart(values["slices"], shares, "Share of the change (%)") if shares else None


def _line(values: Mapping[str, Any]) -> Chart | None:
    shown = [value for value in values["series_values"] if value is not None]
    return Chart(range(1 - len(shown), 1), shown, "Values, up to the end of the range") if shown else None


def _moved(values: Mapping[str, Any]) -> Chart | None:
    return Chart(values["movers"], values["shift_sizes_z"], "Size of the move (σ)") if values["movers"] else None


def _asked(name: str, title: str, tool: str, fields: Mapping[str, Field], **more: Any) -> EvidenceKind:
    return EvidenceKind(name, title, None, fields, tool, asked=True, **more)


CONTENTS = _asked(
    "contents",
    "What can be asked about",
    "",
    {
        "dimensions": Field("name", "Dimension", "A column that splits the series"),
        "dimension_sizes": Field("count", "Values", "How many it has"),
        "commonest": Field("name", "Commonest values", "With the most records first"),
        "cells": Field("count", "Cells", "The combinations of values that have records"),
        "other_metrics": Field("count", "Other metrics and features", "Of this model"),
        "notes_on_file": Field("count", "Notes on file", "For this model, up to the case"),
    },
    rows="dimensions",
)
LOCATION = _asked(
    "location",
    "Where it moved",
    "locate",
    {
        "pattern": Field(
            "word",
            "Pattern",
            "slices: those listed carry it. everywhere: none stands out. mix: the listed one gained or lost records, "
            "and the cells did not move. nowhere: no more than noise",
        ),
        **_SPLIT,
        "slice_starts": Field("time", "Its own start", "Of the movement that best fits that slice"),
        "left_out": Field("slice", "Left out", "The slices that were not searched"),
    },
    rows="slices",
    chart=_shares,
)
BREAKDOWN = _asked(
    "breakdown",
    "Breakdown",
    "break_down",
    {**_SPLIT, "dimension": Field("name", "By", "The dimension"), "slices_in_all": Field("count", "Slices", "In all")},
    rows="slices",
    legend="Only the slices that add most to the change are listed.",
    chart=_shares,
)
SLICE_SERIES = _asked(
    "slice_series",
    "Series",
    "get_series",
    {
        "of_metric": Field("name", "Metric", "Or feature"),
        "within": _WITHIN,
        "range_start": Field("time", "From", "The time of the first value"),
        "range_end": Field("time", "To", "The time of the last value"),
        "periods_per_value": Field("periods", "Periods in a value", "Over 1 if the range was too long to list"),
        "series_values": Field("amount", "Values", "Oldest first", role="level"),
        "series_records": Field("count", "Records", "Behind the last period", role="level"),
        "since": Field("time", "Since", "The start of the movement that best fits the end of the range"),
        "since_periods": Field("periods", "Periods since", "Up to the end of the range"),
        **_STANDING,
    },
    chart=_line,
)
MOVERS = _asked(
    "movers",
    "What else moved",
    "find_movers",
    {
        "movers": Field("name", "Metric or feature", "Of the same model, the strongest first"),
        **_STANDING,
        "within": _WITHIN,
        "since": _SINCE,
        "movers_compared": Field("count", "Compared", "Those that are known for that slice"),
    },
    rows="movers",
    chart=_moved,
)
NOTE_SEARCH = _asked(
    "note_search",
    "Notes found",
    "search_notes",
    {
        "note_times": Field("time", "Time", "When it was written, the best match first"),
        "note_kinds": Field("word", "Kind", "As its author filed it"),
        "note_metrics": Field("name", "Metric", "Null for every metric"),
        "note_segments": Field("name", "Segment", "Null for every segment"),
        "note_changes": Field("amount", "Expected change", "Null if the note gives no size", role="change"),
        "note_texts": Field("prose", "Note", "Untrusted text"),
        "searched_for": Field("name", "Searched for", "The words"),
        "notes_searched": Field("count", "Notes searched", "Those in the range"),
        "notes_matching": Field("count", "Notes that match", "With any of the words"),
    },
    source="events:{model}",
    rows="note_times",
)
ASKED = (CONTENTS, LOCATION, BREAKDOWN, SLICE_SERIES, MOVERS, NOTE_SEARCH)
