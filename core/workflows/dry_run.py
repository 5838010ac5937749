"""The preview of an import: what will be new, changed and unmatched, before anything is stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from casebench.core.agents.offline.quality import FEWEST_POINTS
from casebench.core.store.workspace import Store, open_store, unopened_store
from casebench.core.support.names import checked_name
from casebench.core.workflows.importing import ImportPlan, plan_import
from casebench.data.series import Series, SeriesKey, World, named
from casebench.data.sources import CaseMode, Note, Reading
from casebench.data.wording import counted, listed, quoted


@dataclass(frozen=True)
class ImportPreview:
    """`notes` are those that the import would give, with unmatched events, rules, labels and alerts among them."""

    dataset: str
    exists: bool
    reading: Reading
    new_models: Sequence[str]
    new_series: Sequence[SeriesKey]
    extended_series: int
    new_values: int
    replaced_values: int
    new_events: int
    new_rules: int
    changed_rules: int
    absent_models: Sequence[str]
    absent_series: Sequence[SeriesKey]
    """Stored series that the files lack, though they have the model."""
    new_cases: int
    revisited_cases: int
    """Stored cases whose evidence may change."""
    notes: tuple[Note, ...]

    @property
    def lines(self) -> dict[str, str]:
        """A sentence under each of New, Changed and Unmatched."""
        models = f" ({listed([quoted(name) for name in self.new_models], 3)})" if self.new_models else ""
        series = f" ({listed([named(key) for key in self.new_series], 3)})" if self.exists and not models else ""
        extended = f", which extend {self.extended_series:,} stored series" if self.extended_series else ""
        new = _counts(
            (len(self.new_models), "model", models),
            (len(self.new_series), "series", series),
            (self.new_values, "value", extended),
            (self.new_events, "release note", ""),
            (self.new_rules, "rule", ""),
            (self.new_cases, "case", ""),
        )
        changed = _counts(
            (self.replaced_values, "stored value", ""),
            (self.changed_rules, "stored rule", ""),
            (self.revisited_cases, "stored case", ", whose evidence is built again"),
        )
        lacking = {
            "stored series": [*map(named, self.absent_series)],
            "stored model": [*map(quoted, self.absent_models)],
        }
        absent = _counts(
            *((len(names), noun, f" that the files lack ({listed(names, 3)})") for noun, names in lacking.items())
        )
        stored = {"Changed": changed, "Unmatched": absent} if self.exists else {}
        return {label: f"{text}." for label, text in ({"New": new} | stored).items()}

    def report(self) -> dict[str, Any]:
        counts = {"new_cases": self.new_cases, "new_values": self.new_values, "replaced_values": self.replaced_values}
        lines = {label.lower(): self.lines.get(label, "nothing.") for label in ("New", "Changed", "Unmatched")}
        return counts | lines | {"notes": [note.text for note in self.notes]}


def preview_import(store: Store | None, name: str, reading: Reading, mode: CaseMode = "detect") -> ImportPreview:
    """Raises what the import would. Without a `store`, the dataset is new."""
    plan = plan_import(store, name := checked_name("dataset", name), reading, mode)
    before, after, read = plan.changes.before, plan.changes.after, World(name, plan.reading.series)
    grown = {key: _growth(before.by_key.get(key), after.by_key[key]) for key in plan.changes.values}
    absent = [
        key
        for key in before.by_key
        if key.model in read.by_model and key not in read.by_key and not before.slice_of(key)
    ]
    scopes, rules = {rule.scope for rule in before.rules}, set(after.rules) - set(before.rules)
    return ImportPreview(
        dataset=name,
        exists=plan.existing is not None,
        reading=plan.reading,
        new_models=[model for model in after.by_model if model not in before.by_model],
        new_series=[key for key in after.by_key if key not in before.by_key],
        extended_series=sum(key in before.by_key and added > 0 for key, (added, _) in grown.items()),
        new_values=sum(added for added, _ in grown.values()),
        replaced_values=sum(replaced for _, replaced in grown.values()),
        new_events=len(set(after.events) - set(before.events)),
        new_rules=sum(rule.scope not in scopes for rule in rules),
        changed_rules=sum(rule.scope in scopes for rule in rules),
        absent_models=[model for model in before.by_model if read.series and model not in read.by_model],
        absent_series=absent,
        new_cases=len(plan.new),
        revisited_cases=sum(map(plan.changes.bears_on, plan.stored)),
        notes=(*plan.notes, *_too_short(plan)),
    )


def store_if_any(folder: Path | None) -> Store | None:
    """A preview makes no workspace where there is none."""
    return open_store(folder) if unopened_store(folder).work.path.exists() else None


def _growth(old: Series | None, new: Series) -> tuple[int, int]:
    """How many values are new, and how many are replaced."""
    if old is None:
        return len(new.observed()), 0
    was = old.observed()
    now = new.values[new.times.searchsorted(was.times)]
    return len(new.observed()) - len(was), int(np.sum(now != was.values))


def _too_short(plan: ImportPlan) -> Iterator[Note]:
    keys, world = [one.key for one in plan.reading.series], plan.changes.after
    if short := [named(key) for key in keys if len(world.by_key[key].observed()) < FEWEST_POINTS]:
        which = "Every series" if len(short) == len(keys) else f"{len(short):,} of {len(keys):,} series"
        yield Note(
            "warning",
            f"{which} will have under {FEWEST_POINTS} values, which is too short to examine ({listed(short, 3)}); "
            "add earlier history, or check that the right columns hold the times and tell the series apart",
        )


def _counts(*parts: tuple[int, str, str]) -> str:
    return "; ".join(f"{counted(count, noun)}{more}" for count, noun, more in parts if count) or "nothing"
