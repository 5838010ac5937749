"""A run's cases over time, as the command and the page both show them."""

from collections.abc import Mapping
from typing import Any

from casebench.core.domain.datasets import Dataset
from casebench.core.render.words import case_time, percent
from casebench.data import clock

STRETCH_HEADER = ("From", "To", "Cases", "For people", "Of those, found harmless", "Dismissed, found real")


def stretch_rows(report: Mapping[str, Any], dataset: Dataset) -> list[tuple[str, ...]]:
    return [
        (
            *(case_time(dataset, clock.from_iso(each[end])) for end in ("from", "to")),
            f"{each['cases']:,}",
            f"{each['for_people']:,} ({percent(each['for_people'] / each['cases'])})",
            f"{each['found_harmless']:,}",
            f"{each['missed']:,}",
        )
        for each in report["stretches"]
    ]
