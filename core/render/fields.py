"""The values of evidence fields, in a reviewer's words."""

from contextlib import suppress

from casebench.core.agents.finding import Quote
from casebench.core.domain.datasets import Dataset
from casebench.core.render.words import case_time, number
from casebench.data import clock
from casebench.data.wording import plain
from casebench.evidence.items import Evidence, Value
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.kind import Field, undeclared


def quoted_field(evidence: Evidence, quote: Quote) -> Field:
    kind = next((KINDS[item.kind] for item in evidence if item.evidence_id == quote.evidence_id), None)
    return kind.field(quote.field) if kind else undeclared(quote.field)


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
        return plain(value) if field.unit == "word" else value
    if not isinstance(value, int | float):
        # A user's texts have commas of their own.
        return (" | " if field.unit == "prose" else ", ").join(value_words(field, v, dataset) for v in value) or "None"
    if abs(value) > 1e300:
        return str(value)
    return f"{number(value * 100)}%" if field.unit == "share" else number(value) + "σ" * (field.unit == "sigma")
