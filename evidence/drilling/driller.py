"""What answers one case's questions: its data, or the record of an earlier run."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from casebench.data.cubes import parse_slice
from casebench.data.wording import words_in
from casebench.evidence.drilling import notes
from casebench.evidence.drilling.reach import Reach, short
from casebench.evidence.drilling.series import draw_chart, find_movers, get_series
from casebench.evidence.drilling.slices import break_down, locate
from casebench.evidence.items import Evidence, render
from casebench.evidence.kinds.asked import CONTENTS, NOTE_SEARCH
from casebench.evidence.tools.tool import Illustrated, Refusal, Tool

QUESTIONS = (locate, break_down, get_series, find_movers, notes.search_notes, draw_chart)
DEFAULT_QUESTIONS = 8
ANSWER_CHARACTERS = 2_500
"""Few answers are longer. A digest gets this much room for each question that an agent with tools may ask."""
_COMMONEST = 8


class Driller(Protocol):
    def contents(self) -> Evidence:
        """What an agent with tools is told at the start."""
        ...

    def digest(self, questions: int) -> Evidence:
        """What an agent without tools gets in their place."""
        ...

    def ask(self, tool: Tool, arguments: object) -> Evidence | Illustrated | str:
        """Raises a `Refusal`."""
        ...


@dataclass(frozen=True)
class FromData:
    reach: Reach
    withheld: Collection[str] = ()

    def contents(self) -> Evidence:
        cube, commonest = self.reach.cube(), []
        labels = cube.labels if cube else {}
        for names, codes in zip(labels.values(), cube.codes if cube else (), strict=True):
            assert cube
            weights = np.bincount(codes[cube.cells], cube.weights)
            commonest.append(", ".join(short(names[code]) for code in np.argsort(-weights, kind="stable")[:_COMMONEST]))
        values = {
            "dimensions": [short(name) for name in labels],
            "dimension_sizes": [len(names) for names in labels.values()],
            "commonest": commonest,
            "cells": cube.size if cube else 0,
            "other_metrics": len(self.reach.metrics) - 1,
            "notes_on_file": len(self.reach.notes),
        }
        return (self.reach.item(CONTENTS, (), "", values),)  # type: ignore[arg-type]

    def ask(self, tool: Tool, arguments: object) -> Evidence | Illustrated | str:
        if not self._allows(*(tool.kinds or get_series.kinds)):
            raise Refusal("That evidence is withheld in this run.", "denied")
        return tool.call(self.reach, arguments)

    def digest(self, questions: int) -> Evidence:
        """The location; each located slice's series and movers; the total's movers and breakdowns; and then as many
        notes as fit, first those that name a located slice. It follows no lead further than that."""
        found = [*self.contents(), *self._try(locate)]
        labels = cube.labels if (cube := self.reach.cube()) else {}
        slices = [parse_slice(name, labels) for item in found for name in item.values.get("slices", ())]
        steps: list[tuple[Tool, Mapping[str, object]]] = [
            (each, {"where": dict(where)}) for where in filter(None, slices) for each in (find_movers, get_series)
        ]
        steps += [(find_movers, {}), *((break_down, {"dimension": name}) for name in labels)]
        room = questions * ANSWER_CHARACTERS
        for step, arguments in steps:
            answer = self._try(step, **arguments)
            if len(render([*found, *answer])) <= room * 2 // 3:
                found += answer
        if not self._allows(NOTE_SEARCH.name):
            return tuple(found)
        wanted = sorted(
            {word for where in filter(None, slices) for value in where.values() for word in words_in(value)}
        )
        return (*found, *self._notes_that_fit(wanted, room - len(render(found))))

    def _notes_that_fit(self, wanted: list[str], room: int) -> Evidence:
        every, start = self.reach.notes, self.reach.start(None)
        naming = notes.ranked(every, wanted)[: 2 * notes.LISTED] if wanted else []
        near = sorted(every, key=lambda note: (note.kind in ("note", "release"), abs(note.time - start), note.text))
        listed = list(dict.fromkeys([*naming, *near]))[: max(room, 0) // 60]
        while True:
            item = notes.listing(self.reach, ("digest", room), " ".join(wanted), listed, len(every), len(naming))
            if len(item.json) <= room or not listed:
                return (item,)
            listed = listed[: min(len(listed) - 1, len(listed) * room // len(item.json))]

    def _try(self, tool: Tool, **arguments: object) -> Evidence:
        with suppress(Refusal):
            if isinstance(answer := self.ask(tool, arguments), tuple):
                return answer
        return ()

    def _allows(self, *kinds: str) -> bool:
        withheld = {*self.withheld, *[NOTE_SEARCH.name] * ("release_notes" in self.withheld)}
        return withheld.isdisjoint(kinds)
