"""The values of evidence fields, in a reviewer's words."""

from contextlib import suppress

from casebench.core.agents.finding import Quote
from casebench.core.domain.datasets import Dataset
from casebench.core.render.slices import with_slice_words
from casebench.core.render.words import case_time, number
from casebench.data import clock
from casebench.data.wording import plain
from casebench.evidence.items import Evidence, EvidenceItem, Value
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.kind import Field, undeclared


def quoted_field(evidence: Evidence, quote: Quote) -> Field:
    kind = next((KINDS[item.kind] for item in evidence if item.evidence_id == quote.evidence_id), None)
    return kind.field(quote.field) if kind else undeclared(quote.field)


def item_title(item: EvidenceItem, dataset: Dataset | None) -> str:
    return with_slice_words(item.title, dataset) if KINDS[item.kind].asked else item.title


def item_subject(item: EvidenceItem, dataset: Dataset | None) -> str:
    """What tells an answer to a question from the others of its kind. Often empty."""
    return item_title(item, dataset).partition(": ")[2] if KINDS[item.kind].asked else ""


def table_columns(item: EvidenceItem) -> dict[str, list[Value]]:
    """The lists of an item that run in parallel as a table, the one that leads each row first."""
    lead = KINDS[item.kind].rows
    lists = {name: value for name, value in item.values.items() if lead and isinstance(value, list)}
    return {lead: lists[lead], **lists} if lead and lead in lists else lists


def value_words(field: Field, value: Value, dataset: Dataset | None) -> str:
    """Unrounded, so that a reader can check a quoted number against it."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str):
        with suppress(ValueError, OverflowError):
            if field.unit == "time":
                return case_time(dataset, clock.from_iso(value))
        if field.unit == "slice":
            return with_slice_words(value, dataset) or "–"
        return plain(value) if field.unit == "word" else value
    if not isinstance(value, int | float):
        # Texts, slices and large numbers have commas of their own.
        parts = [value_words(field, each, dataset) for each in value]
        between = " | " if field.unit == "prose" else "; " if any("," in part for part in parts) else ", "
        return between.join(parts) or "None"
    if abs(value) > 1e300:
        return str(value)
    return f"{number(value * 100)}%" if field.unit == "share" else number(value) + "σ" * (field.unit == "sigma")
