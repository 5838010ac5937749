"""Which column plays which part, for every kind of file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from casebench.data.errors import InputError
from casebench.data.sources.cells import joined, matches
from casebench.data.sources.dates import looks_like_dates
from casebench.data.sources.names import HOURS, STEPS, column_list, named_like, plain_name
from casebench.data.sources.records import Data, ImportOptions
from casebench.data.sources.reshaping import reshaped
from casebench.data.sources.table import Table, read_table
from casebench.data.sources.typed import INDEX
from casebench.data.terms import option, passing
from casebench.data.wording import quoted

ROLES = ("timestamp", "value", "model", "metric", "segment", "sample_size", "missing_rate")
"""The roles in a metrics file."""

# Per role, the names that it goes by, best first, as `plain_name` spells them.
_NAMES = {
    "timestamp": "timestamp datetime date time ts ds dt eventtime alerttime observedat createdat firedat asof period "
    "day week month quarter year datum zeit zeitstempel fecha",
    "value": "value metricvalue val y wert valeur valor",
    "model": "model modelname modelid modell modelo modèle",
    "metric": "metric metricname measure kpi indicator key metrik kennzahl",
    "segment": "segment segmentname slice cohort subgroup group",
    "sample_size": "samplesize n samples nsamples numsamples samplecount nobs nrows",
    "missing_rate": "missingrate missingshare missingfraction nullrate",
    "text": "text description message note notes summary title comment event",
    "kind": "kind type eventtype category",
    "expected_change": "expectedchange expecteddelta expectedeffect",
    "start": "start starttime startdate starttimestamp from begin",
    "end": "end endtime enddate endtimestamp to until stop",
    "owner": "owner team modelowner",
    "lower": "lower lowerlimit lowerbound lowerthreshold min minimum",
    "upper": "upper upperlimit upperbound upperthreshold max maximum",
    "better": "better direction",
    "warn_lower": "warnlower warninglower lowerwarning lowerwarn lowerwarninglimit warnmin warnbelow",
    "warn_upper": "warnupper warningupper upperwarning upperwarn upperwarninglimit warnmax warnabove",
    "periods": "periods periodsrunning consecutive consecutiveperiods",
}
_UNIX_TIME = r"\d{9,19}([.,]\d+)?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?"


@dataclass(frozen=True)
class Schema:
    """The roles in one kind of file."""

    kind: str
    required: tuple[str, ...]
    optional: tuple[str, ...]

    @property
    def roles(self) -> tuple[str, ...]:
        return self.required + self.optional

    def key(self, role: str) -> str:
        """As `ImportOptions.columns` names a role of such a file."""
        return role if self.kind == "metrics" else f"{self.kind}.{role}"

    def chosen(self, options: ImportOptions) -> dict[str, str]:
        return {role: options.columns[self.key(role)] for role in self.roles if self.key(role) in options.columns}


METRICS = Schema("metrics", ROLES[:1], ROLES[1:])
EVENTS = Schema("events", ("timestamp", "text"), ("model", "metric", "segment", "kind", "expected_change"))
ALERTS = Schema("alerts", ("timestamp",), ("model", "metric", "segment"))
RULES = Schema(
    "rules",
    ("metric",),
    ("model", "segment", "owner", "lower", "upper", "better", "warn_lower", "warn_upper", "periods"),
)
LABELS = Schema("labels", ("start", "end"), ("model", "metric", "segment"))
_FURTHER = (EVENTS, ALERTS, RULES, LABELS)
SCHEMAS = {schema.kind: schema for schema in (METRICS, *_FURTHER)}
FURTHER_ROLES: Mapping[str, tuple[str, ...]] = {schema.kind: schema.roles for schema in _FURTHER}
"""The roles in each further kind of file, the required ones first."""


def check_roles(keys: Iterable[str]) -> None:
    for key in keys:
        schema = next((each for each in _FURTHER if key.startswith(f"{each.kind}.")), METRICS)
        if key not in (known := [schema.key(role) for role in schema.roles]):
            further = ", or a further file's, such as events.text" if schema is METRICS else ""
            raise InputError(
                f"{option('columns')}: {quoted(key)} is not a role; choose from {', '.join(known)}{further}"
            )


def open_table(source: Data, schema: Schema, options: ImportOptions, dimensions: Sequence[str] = ()) -> Table:
    """A file's table, with one row for each time whatever its layout."""
    chosen = schema.chosen(options)
    wanted = {plain_name(name) for name in chosen.values() if name}

    def count_roles(row: list[str]) -> int:
        return len({*_by_name(row, schema.roles).values(), *(cell for cell in row if plain_name(cell) in wanted)})

    table = read_table(source, options, count_roles, schema.kind)
    if "timestamp" not in schema.roles:
        return table
    time = find_column(table, name) if (name := chosen.pop("timestamp", "")) else None
    kept = {column for name in (*chosen.values(), *dimensions) if name and (column := find_column(table, name))}
    return reshaped(table, time, kept, metrics=schema is METRICS)


def find_roles(table: Table, schema: Schema, dimensions: Sequence[str] = ()) -> dict[str, str]:
    """The column of each role that a table has.

    A dimension takes no role by its name, unless the file needs that role and the dimension was not asked of it.
    """
    chosen = schema.chosen(table.options)
    asked = bool(table.options.dimensions) and schema is METRICS
    wanted = {plain_name(name) for name in (*chosen.values(), *(dimensions if asked else ())) if name}
    chosen = {**{role: name for role, name in table.roles.items() if plain_name(name) not in wanted}, **chosen}
    roles = _chosen(table, schema, chosen)
    splitting = [column for name in dimensions if (column := find_column(table, name)) and column not in roles.values()]
    taken = {*roles.values(), *splitting}
    free = [name for name in table.columns if name not in taken]
    roles |= _by_name(free, [role for role in schema.roles if role not in chosen])
    if "timestamp" in schema.roles:
        taken |= set(roles.values())
        free = [name for name in free if name not in taken]
        if not chosen.get("timestamp") and (time := _time_by_content(table, free, roles.get("timestamp"), schema)):
            roles["timestamp"] = time
        if "timestamp" in roles:
            _join_time_of_day(table, roles["timestamp"], free)
    if not asked:
        roles |= _by_name(splitting, [role for role in schema.required if role not in roles])
    for role in schema.required:
        if role not in roles:
            among = column_list(name for name in table.columns if name not in splitting)
            besides = f", besides the dimensions {column_list(splitting)}" if splitting else ""
            remedy = passing("columns", (schema.key(role), "NAME"))
            raise InputError(f"{table.file}: no {role} column among {among}{besides}; {remedy}")
    return roles


def find_column(table: Table, name: str) -> str | None:
    """Whatever its letter case and punctuation."""
    return (
        name if name in table.columns else next((c for c in table.columns if plain_name(c) == plain_name(name)), None)
    )


def _by_name(names: list[str], roles: Iterable[str]) -> dict[str, str]:
    spelled: dict[str, list[str]] = {}
    for name in names:
        spelled.setdefault(plain_name(name), []).append(name)
    found = {}
    for role in roles:
        # "Value (a)" beside "Value (b)" are two metrics, and neither is the value column.
        if known := [spelled[alias][0] for alias in _NAMES[role].split() if len(spelled.get(alias, ())) == 1]:
            found[role] = known[0]
    return found


def _chosen(table: Table, schema: Schema, chosen: Mapping[str, str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, name in chosen.items():
        if not name:
            continue
        if (column := find_column(table, name)) is None:
            remedy = f"{passing('columns', (schema.key(role), 'NAME'))} with one of {column_list(table.columns)}"
            raise InputError(f"{table.file}: no column {quoted(name)} for the role {schema.key(role)}; {remedy}")
        if column in roles.values():
            raise InputError(f"{table.file}: {option('columns')} gives {quoted(column)} two roles; give it one")
        roles[role] = column
    return roles


def _time_by_content(table: Table, free: Sequence[str], by_name: str | None, schema: Schema) -> str | None:
    """The time column, where no name tells it, or the one `by_name` holds only a part such as a month's number."""
    if by_name and not matches(table.columns[by_name][:1], r"\d\d?|\pL+").any():
        return None
    dated = [name for name in free if looks_like_dates(table.columns[name])]
    # pandas writes an index of times as Unix times, under no name.
    timely = [name for name in free if name == INDEX or re.search("time|date|epoch|clock", name, re.IGNORECASE)]
    dated = dated or [name for name in timely if len(table) and matches(table.columns[name], _UNIX_TIME).all()]
    if len(dated) == 2 and any(plain_name(name).endswith(("end", "stop")) for name in dated):
        dated = [name for name in dated if plain_name(name).endswith("start")]
    if len(dated) == 1:
        table.note("assumed", f"column {quoted(dated[0])} holds the times")
        return dated[0]
    return named_like(free, STEPS) if schema is METRICS and not (dated or by_name) else None


def _join_time_of_day(table: Table, date: str, free: Sequence[str]) -> None:
    for name in free if len(table) else ():
        hours = plain_name(name) in HOURS
        if name != date and (hours or plain_name(name) in ("time", "timeofday", "zeit", "uhrzeit")):
            clock = table.columns[name]
            if hours and matches(clock, r"[01]?\d|2[0-4]").all():
                clock = joined(clock, ":00")
            if matches(clock, _CLOCK).all() and not matches(table.columns[date], r".*:.*|\d{9,}|\d{1,5}").any():
                table.columns[date] = joined(table.columns[date], " ", clock)
                del table.columns[name]
                table.note("assumed", f"column {quoted(name)} is the time of day for column {quoted(date)}")
