"""What the answers to its questions say: where the movement lies, and whether a note covers each place.

A note's text can only narrow what it declares, to a slice or a later day. One that declares no change explains nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from casebench.core.agents.offline.facts import Facts, Fields
from casebench.data import clock
from casebench.data.cubes import Slice, parse_slice
from casebench.data.wording import words_in

CLEAR_SCORE = 5.0
"""In standard errors, for the best of many slices or features."""
DECLARING = ("planned_change", "definition_change")
_TAKES_EFFECT = re.compile(r"\b(?:takes? effect|effective|goes live|starts?|from)(?: on)? (\d{4}-\d\d-\d\d)\b")
_PERIODS_EARLY, _PERIODS_LATE = 2, 1


@dataclass(frozen=True)
class Lead:
    """A located slice. `item` is the ID of the answer that holds its `row`."""

    where: Slice
    item: str
    row: Fields
    since: str
    periods: int

    @property
    def name(self) -> str:
        return str(self.row["slices"])


@dataclass(frozen=True)
class Cover:
    """A note that declares a change for a lead: by naming it, or a feature that moved in it as `mover` shows."""

    item: str
    note: Fields
    mover: tuple[str, Fields] | None = None


def searches(facts: Facts) -> list[str]:
    """Of the whole series, the first one first."""
    return [each for each in facts.asked("location") if facts[each] and not facts[each]["within"]]


def pattern(facts: Facts) -> str | None:
    return next((facts[each]["pattern"] for each in searches(facts)), None)


def leads(facts: Facts, wanted: str = "slices") -> list[Lead]:
    dimensions = [name for each in facts.asked("contents") for name in facts[each]["dimensions"]]
    return [
        Lead(where, each, row, facts[each]["since"], facts[each]["since_periods"])
        for each in searches(facts)
        if facts[each]["pattern"] == wanted
        for row in facts.rows(each)
        if (where := parse_slice(row["slices"], dimensions))
    ]


def worth_naming(facts: Facts) -> list[Lead]:
    """What a search of the rest turns up must stand out in its own history too."""
    first = next(iter(searches(facts)), None)
    found = leads(facts, "mix")[:1] if pattern(facts) == "mix" else leads(facts)
    return [lead for lead in found if lead.item == first or abs(lead.row["shift_scores_z"] or 0) >= CLEAR_SCORE]


def movers(facts: Facts, lead: Lead) -> list[tuple[str, Fields]]:
    found = (each for each in facts.asked("movers") if facts[each]["within"] == lead.name)
    return [(each, row) for each in found for row in facts.rows(each) if abs(row["shift_scores_z"]) >= CLEAR_SCORE]


def cover(facts: Facts, lead: Lead) -> Cover | None:
    moved = {row["movers"]: (each, row) for each, row in movers(facts, lead)}
    for each, note in notes_in_time(facts, lead):
        metric = note["note_metrics"]
        if note["note_kinds"] in DECLARING and metric in moved:
            return Cover(each, note, moved[metric])
        fits = metric in (None, facts.key.metric) and (note["note_changes"] or 0) * (lead.row["shifts"] or 0) >= 0
        if note["note_kinds"] in DECLARING and fits and named_values(facts, note["note_texts"], lead.where):
            return Cover(each, note)
    return None


def notes_in_time(facts: Facts, lead: Lead) -> Iterator[tuple[str, Fields]]:
    """Those found that took effect as it began to move, and that name no other slice."""
    for each in facts.asked("note_search"):
        for note in facts.rows(each):
            if note["note_segments"] in (None, facts.key.segment) and _is_timely(facts, note, lead):
                named = named_values(facts, note["note_texts"], lead.where)
                if all(lead.where.get(name) in values for name, values in named.items()):
                    yield each, note


def named_values(facts: Facts, text: str, also: Slice | None = None) -> dict[str, set[str]]:
    """By dimension. A value that is only a number counts only after its dimension's name."""
    said = words_in(text)
    named: dict[str, set[str]] = {}
    for row in (row for each in facts.asked("contents") for row in facts.rows(each)):
        name = row["dimensions"]
        values = {*row["commonest"].split(", "), *([also[name]] if also and name in also else [])}
        found = {
            value
            for value in values
            if (parts := words_in(value)) and parts <= said
            if not value.isdigit() or re.search(rf"{re.escape(name)}\W{{1,3}}{value}\b", text, re.IGNORECASE)
        }
        named |= {name: found} if found else {}
    return named


def _is_timely(facts: Facts, note: Fields, lead: Lead) -> bool:
    effective = clock.from_iso(note["note_times"])
    if stated := _TAKES_EFFECT.search(note["note_texts"]):
        try:
            effective = max(effective, clock.from_iso(stated[1]))
        except ValueError:
            return False
    step = clock.span_of(facts["metric_snapshot"].get("cadence", "")) or clock.DAY
    starts = map(clock.from_iso, filter(None, (lead.since, lead.row["slice_starts"])))
    return any(-_PERIODS_LATE * step <= start - effective <= _PERIODS_EARLY * step for start in starts)
