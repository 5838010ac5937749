"""An investigation step by step: what was asked, in words, and what each answer showed, in a line."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from casebench.core.domain.datasets import Dataset
from casebench.core.render.fields import item_title
from casebench.core.render.questions import logged_question
from casebench.core.render.slices import location_words
from casebench.core.review.dossier import Dossier
from casebench.data.cubes import Slice
from casebench.data.wording import counted, shortened
from casebench.evidence.items import UNAVAILABLE, Evidence, EvidenceItem
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.asked import CONTENTS
from casebench.evidence.tools.executor import LoggedCall

_Values = Mapping[str, Any]
_LONGEST = 160
_CALLS = {
    "list_evidence": "List the evidence",
    "get_metrics": "Fetch the latest values and data quality",
    "get_baseline": "Fetch the baseline",
    "get_release_notes": "Fetch the recent release notes",
    "get_validation_rule": "Fetch the validation rule",
    "get_comparisons": "Fetch other segments, metrics and models",
    "get_evidence": "Fetch evidence by its ID",
}
_REFUSALS = {"invalid": "The call was invalid.", "denied": "Denied.", "over_budget": "Refused: over budget."}


@dataclass(frozen=True)
class TraceStep:
    asked: str
    showed: str
    items: Evidence


def trace_steps(dossier: Dossier) -> list[TraceStep]:
    """A single-shot analyst's steps are the parts of its one prompt."""
    result, dataset = dossier.result, dossier.dataset
    shown = {item.evidence_id: item for item in dossier.evidence if item.evidence_id in result.shown}

    def step(asked: str, items: Iterable[EvidenceItem]) -> TraceStep:
        given = tuple(items)
        return TraceStep(asked, _showed(given), given)

    if dossier.run.spec.architecture == "single-shot":
        fixed = [item for item in shown.values() if not KINDS[item.kind].asked]
        digest = (step(f"Given in the digest. {item_title(item, dataset)}", [item]) for item in result.drilled)
        baseline = [item for item in fixed if item.kind == "historical_baseline"]
        return [TraceStep(f"Given {counted(len(fixed), 'fixed item')}", _showed(baseline), tuple(fixed)), *digest]
    steps = [step("Told what can be asked about", [item]) for item in result.drilled if item.kind == CONTENTS.name]
    for call in result.calls:
        asked, items = _asked(call, dataset), (shown[name] for name in call.shown if name in shown)
        steps.append(step(asked, items) if call.status == "ok" else TraceStep(asked, _REFUSALS[call.status], ()))
    return steps


def where_words(slices: Sequence[Slice], dataset: Dataset) -> str:
    return location_words(slices, dataset) or "no one slice"


def _asked(call: LoggedCall, dataset: Dataset) -> str:
    return logged_question(call, dataset) or _CALLS.get(call.name) or f"Call “{shortened(call.name, _LONGEST)}”"


def _showed(items: Iterable[EvidenceItem]) -> str:
    items = tuple(items)
    usable = [item for item in items if UNAVAILABLE not in item.values]
    if items and not usable:
        return str(items[0].values[UNAVAILABLE])
    return " ".join(filter(None, map(_line, usable)))


def _line(item: EvidenceItem) -> str:
    """Empty for a kind without one, and for an item whose fields are missing or have no value."""
    try:
        return _LINES[item.kind](item.values)
    except (KeyError, IndexError, TypeError):
        return ""


def _moved(before: float, now: float, size: float | None) -> str:
    return f"from {before:,.4g} to {now:,.4g}" + ("" if size is None else f" ({abs(size):.1f}σ)")


def _row_moved(values: _Values, row: int = 0) -> str:
    return _moved(*(values[name][row] for name in ("values_before", "values_now", "shift_sizes_z")))


def _named(name: str) -> str:
    return name.replace("=", " ")


def _location(values: _Values) -> str:
    match values["pattern"]:
        case "slices":
            rows = enumerate(values["slices"])
            return "It lies in " + "; and in ".join(f"{_named(s)}: {_row_moved(values, row)}" for row, s in rows) + "."
        case "mix":
            before, now = values["record_shares_before"][0], values["record_shares_now"][0]
            return (
                f"Only the mix changed: {_named(values['slices'][0])} went from {before:.0%} to {now:.0%} of records."
            )
        case "everywhere":
            return "It moved everywhere: no slice stands out."
    return "No slice moved by more than noise."


def _notes(values: _Values) -> str:
    if not values["note_texts"]:
        return f"No match in {counted(values['notes_searched'], 'note')}."
    listed = f"{len(values['note_texts']):,} of {counted(values['notes_searched'], 'note')}"
    return f"{listed}. The first: “{shortened(values['note_texts'][0], _LONGEST)}”"


def _baseline(values: _Values) -> str:
    moved = _moved(values["move_mean_expected"], values["move_mean_value"], values["move_size_z"])
    return f"The series went {moved} in the last {counted(values['move_periods'], 'period')}."


def _rule(values: _Values) -> str:
    limits = [
        f"{side} limit {limit:,.4g}" for side in ("lower", "upper") if (limit := values[f"{side}_limit"]) is not None
    ]
    return f"Owner {values['owner']}; {', '.join(limits) or 'no limits'}."


def _compared(noun: str) -> Callable[[_Values], str]:
    return lambda values: f"{values['moved_clearly']:,} of {counted(values['compared'], noun)} moved clearly."


_LINES: dict[str, Callable[[_Values], str]] = {
    "metric_snapshot": lambda values: f"The latest value is {values['value']:,.4g}.",
    "data_quality": lambda values: f"It rests on {values['share_of_typical_sample']:.0%} of the usual records.",
    "historical_baseline": _baseline,
    "release_notes": lambda values: (
        f"{values['notes_listed']:,} of {counted(values['notes_in_period'], 'recent note')}."
    ),
    "validation_rule": _rule,
    "segment_comparison": _compared("other segment"),
    "related_metrics": _compared("related metric"),
    "peer_models": _compared("other model"),
    "contents": lambda values: (
        f"{counted(len(values['dimensions']), 'dimension')}, {counted(values['other_metrics'], 'other metric')} and "
        f"{counted(values['notes_on_file'], 'note')}."
    ),
    "location": _location,
    "breakdown": lambda values: f"The largest part is in {_named(values['slices'][0])}: {_row_moved(values)}.",
    "slice_series": lambda values: (
        f"It went {_moved(values['values_before'], values['values_now'], values['shift_sizes_z'])}."
    ),
    "movers": lambda values: f"The strongest mover is {values['movers'][0].replace('_', ' ')}: {_row_moved(values)}.",
    "note_search": _notes,
}
