"""Which column plays which part, for every kind of file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from casebench.data.errors import InputError
from casebench.data.sources.cells import joined, matches
from casebench.data.sources.dates import looks_like_dates
from casebench.data.sources.records import Data, ImportOptions
from casebench.data.sources.table import Table, read_table
from casebench.data.sources.typed import INDEX
from casebench.data.terms import option, passing
from casebench.data.wording import listed, quoted

ROLES = ("timestamp", "value", "model", "metric", "segment", "sample_size", "missing_rate")
"""The roles in a metrics file."""

# Per role, the names that it goes by, best first, as `_plain` spells them.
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


METRICS = Schema("metrics", ROLES[:1], ROLES[1:])
EVENTS = Schema("events", ("timestamp", "text"), ("model", "metric", "segment", "kind", "expected_change"))
ALERTS = Schema("alerts", ("timestamp",), ("model", "metric", "segment"))
RULES = Schema(
    "rules",
    ("metric",),
    ("model", "segment", "owner", "lower", "upper", "better", "warn_lower", "warn_upper", "periods"),
)
LABELS = Schema("labels", ("start", "end"), ("model", "metric", "segment"))


def open_table(
    source: Data, schema: Schema, options: ImportOptions, dimensions: Sequence[str] = ()
) -> tuple[Table, dict[str, str]]:
    """A file's table, and the column of each role that it has.

    A dimension takes no role by its name, unless the file needs that role and the dimension was not asked of it.
    """
    chosen = options.columns if schema is METRICS else {}
    wanted = {_plain(name) for name in chosen.values() if name}

    def count_roles(row: list[str]) -> int:
        return len({*_by_name(row, schema.roles).values(), *(cell for cell in row if _plain(cell) in wanted)})

    table = read_table(source, options, count_roles, schema.kind)
    asked = bool(options.dimensions) and schema is METRICS
    wanted |= {_plain(name) for name in dimensions if asked}
    chosen = {**{role: name for role, name in table.roles.items() if _plain(name) not in wanted}, **chosen}
    roles = _chosen(table, chosen)
    splitting = [column for name in dimensions if (column := find_column(table, name)) and column not in roles.values()]
    free = [name for name in table.columns if name not in {*roles.values(), *splitting}]
    roles |= _by_name(free, [role for role in schema.roles if role not in chosen])
    if "timestamp" in schema.roles:
        _complete_timestamp(table, roles, splitting)
    if not asked:
        roles |= _by_name(splitting, [role for role in schema.required if role not in roles])
    for role in schema.required:
        if role not in roles:
            remedy = passing("columns", (role, "NAME")) if schema is METRICS else f"name one of them {role}"
            among = column_list(name for name in table.columns if name not in splitting)
            besides = f", besides the dimensions {column_list(splitting)}" if splitting else ""
            raise InputError(f"{table.file}: no {role} column among {among}{besides}; {remedy}")
    return table, roles


def find_column(table: Table, name: str) -> str | None:
    """Whatever its letter case and punctuation."""
    return name if name in table.columns else next((c for c in table.columns if _plain(c) == _plain(name)), None)


def column_list(names: Iterable[str]) -> str:
    return listed([quoted(name) for name in names], most=12)


def _plain(name: str) -> str:
    """Without letter case, punctuation or a remark in brackets: `Sample size (rows)` is `samplesize`."""
    return re.sub(r"(?<=.)[(\[][^(\[]*[)\]]$|[\W_]", "", name.casefold())


def _by_name(names: list[str], roles: Iterable[str]) -> dict[str, str]:
    spelled: dict[str, list[str]] = {}
    for name in names:
        spelled.setdefault(_plain(name), []).append(name)
    found = {}
    for role in roles:
        # "Value (a)" beside "Value (b)" are two metrics, and neither is the value column.
        if known := [spelled[alias][0] for alias in _NAMES[role].split() if len(spelled.get(alias, ())) == 1]:
            found[role] = known[0]
    return found


def _chosen(table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, name in chosen.items():
        if role not in ROLES:
            raise InputError(f"{option('columns')}: {quoted(role)} is not a role; choose from {', '.join(ROLES)}")
        if not name:
            continue
        if (column := find_column(table, name)) is None:
            remedy = f"choose from {column_list(table.columns)}"
            raise InputError(f"{table.file}: no column {quoted(name)} for {option('columns')} {role}; {remedy}")
        if column in roles.values():
            raise InputError(f"{table.file}: {option('columns')} gives {quoted(column)} two roles; give it one")
        roles[role] = column
    return roles


def _complete_timestamp(table: Table, roles: dict[str, str], dimensions: Sequence[str]) -> None:
    """Find an unknown time column by its contents, and join a date to a time of day in a column of its own."""
    free = [name for name in table.columns if name not in {*roles.values(), *dimensions}]
    if "timestamp" not in roles:
        dated = [name for name in free if looks_like_dates(table.columns[name])]
        # pandas writes an index of times as Unix times, under no name.
        if not dated and INDEX in free and matches(table.columns[INDEX], r"\d{9,19}").all():
            dated = [INDEX]
        if len(dated) != 1:
            return
        roles["timestamp"] = dated[0]
        table.note("assumed", f"column {quoted(dated[0])} holds the times")
    date = roles["timestamp"]
    for name in free:
        if len(table) and _plain(name) in ("time", "timeofday", "zeit", "uhrzeit"):
            clock = table.columns[name]
            if matches(clock, _CLOCK).all() and not matches(table.columns[date], ".*:.*").any():
                table.columns[date] = joined(table.columns[date], " ", table.columns.pop(name))
                table.note("assumed", f"column {quoted(name)} is the time of day for column {quoted(date)}")
