"""Labelled rows from a table that has only the columns that a test is about."""

from casebench.core.evaluation.labels import from_outcomes

_USUAL = {"trial": 1, "labelled": True, "disposition": "escalated", "cluster": None, "incident": None}


def with_labels(table, imported=False):
    """It needs `case_id`, `anomaly` and `verdict`."""
    absent = {name: value for name, value in _USUAL.items() if name not in table}
    return from_outcomes(table.assign(**absent), imported=imported)
