"""From a user's files to series, events, rules and cases. Nothing here touches the workspace.

A file passes through stages: bytes to cells (`decoding`, `formats`), cells to a table with a header (`table`) and one
row for each time (`reshaping`), columns to roles (`roles`), cells to times and numbers (`times`, `numbers`), rows to
their series (`keys`, `separating`), and rows to records (`metrics`, `joining`, `extras`).
"""

from casebench.data.sources.cases import CaseMode, find_cases, label_cases, relabel
from casebench.data.sources.merge import merge_periods, merge_world
from casebench.data.sources.reading import read_files
from casebench.data.sources.records import (
    Alert,
    Data,
    ImportOptions,
    KnownIncident,
    Layout,
    LooksLikeLog,
    Note,
    Reading,
    Source,
    Upload,
)
from casebench.data.sources.roles import FURTHER_ROLES, ROLES

__all__ = [
    "FURTHER_ROLES",
    "ROLES",
    "Alert",
    "CaseMode",
    "Data",
    "ImportOptions",
    "KnownIncident",
    "Layout",
    "LooksLikeLog",
    "Note",
    "Reading",
    "Source",
    "Upload",
    "find_cases",
    "label_cases",
    "merge_periods",
    "merge_world",
    "read_files",
    "relabel",
]
