"""An alerts file's other columns narrow its alerts where they name a model, a metric or a segment."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from casebench.data.series import ALL, PER_SECOND, SeriesKey
from casebench.data.sources.names import column_list, names_subject, plain_name
from casebench.data.sources.records import Alert, Note
from casebench.data.terms import option
from casebench.data.wording import quoted

Meanings = Mapping[str, Collection[str]]
"""For a word in lower case, the models, metrics or segments that go by it."""
_ABOUT_THE_ALERT = {"severity", "priority", "level", "status", "state"}


def narrowed(alerts: Sequence[Alert], keys: Collection[SeriesKey]) -> tuple[list[Alert], list[Note]]:
    """The alerts with all that they say of `keys` in their scopes. One that names something else matches no series."""
    cells = defaultdict(list)
    for alert in alerts:
        for column, value in alert.others:
            cells[column].append(value)
    if not cells:
        return list(alerts), []
    left_open = [role for role in SeriesKey._fields if any(getattr(each.scope, role) in (None, ALL) for each in alerts)]
    meanings = {role: _meanings({getattr(key, role) for key in keys}) for role in left_open}
    roles = {column: role for column, values in cells.items() if (role := _role(column, values, meanings))}
    notes = [Note("assumed", f"Column {quoted(name)} of the alerts names the {role}") for name, role in roles.items()]
    if unused := [column for column in cells if column not in roles]:
        remedy = f"{option('columns', ('alerts.model', 'NAME'))} gives a column a role"
        notes.append(Note("warning", f"Did not use {column_list(unused)} of the alerts; {remedy}"))
    return [each for alert in alerts for each in _narrowed(alert, roles, meanings)], notes


def _meanings(names: Collection[str]) -> Meanings:
    """A segment such as `host=web1, zone=a` also goes by `web1` and by `a`."""
    found = defaultdict(set)
    for name in names:
        parts = (re.sub(r"^\w+[=:]", "", part) for part in name.split(", "))
        for word in (name, name.removesuffix(PER_SECOND), *parts):
            found[word.casefold()].add(name)
    return found


def _role(column: str, values: Sequence[str], meanings: Mapping[str, Meanings]) -> str | None:
    """A column such as `Host` may list mostly other hosts. Any other must not match by chance."""
    if plain_name(column) in _ABOUT_THE_ALERT:
        return None
    subject = names_subject(column)
    words = [value.casefold() for value in values if value.casefold() != ALL and (subject or not value.isdigit())]
    hits = {role: sum(word in known for word in words) for role, known in meanings.items()}
    best = max(hits, key=hits.__getitem__, default=None)
    spaced = any(" " in word for word in words)
    return best if best and hits[best] and (subject or not spaced or 2 * hits[best] >= len(words)) else None


def _narrowed(alert: Alert, roles: Mapping[str, str], meanings: Mapping[str, Meanings]) -> Iterator[Alert]:
    scopes = [alert.scope]
    for role in dict.fromkeys(roles.values()):
        said = [value for column, value in alert.others if roles.get(column) == role]
        if said and getattr(alert.scope, role) in (None, ALL):
            fitting = set.intersection(*(set(meanings[role].get(value.casefold(), ())) for value in said))
            chosen = sorted(fitting & set(said) or fitting) or [", ".join(said)]
            scopes = [replace(scope, **{role: name}) for scope in scopes for name in chosen]
    return (replace(alert, scope=scope, others=()) for scope in scopes)
