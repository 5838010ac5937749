"""What a column's name says about it, apart from any role."""

import re
from collections.abc import Iterable

from casebench.data.wording import listed, quoted

YEARS = frozenset({"year", "yr", "jahr", "année", "año", "fiscalyear", "financialyear", "fy"})
QUARTERS = frozenset({"quarter", "qtr", "quartal", "trimestre", "fiscalquarter"})
MONTHS = frozenset({"month", "monat", "mois", "mes"})
WEEKS = frozenset({"week", "isoweek", "kw", "woche"})
DAYS = frozenset({"day"})
HOURS = frozenset({"hour", "stunde"})
STEPS = ("step", "globalstep", "trainerglobalstep", "iteration", "iter", "epoch", "round", "batch")
"""The finest first."""
POSITIONS = YEARS | QUARTERS | MONTHS | WEEKS | DAYS | HOURS | {*STEPS, "weekday", "dayofweek", "dow", "shift", "row"}
"""Columns that say where in a series a row stands, and never to which series it belongs."""

_SUBJECT = re.compile(
    r"(host|server|computer|machine|instance|node|pod|container|cluster|device|sensor|service|endpoint|site|store"
    r"|item|sku|product|feature|field|column|tag|series|region|country|tenant)(id|name|no|number|code|key)?|name"
)
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|key|code|no|nr))|.*[a-z](Id|ID)")


def plain_name(name: str) -> str:
    """Without letter case, punctuation or a remark in brackets: `Sample size (rows)` is `samplesize`."""
    return re.sub(r"(?<=.)[(\[][^(\[]*[)\]]$|[\W_]", "", name.casefold())


def named_like(names: Iterable[str], spellings: Iterable[str]) -> str | None:
    """The name that has the earliest of the spellings."""
    spelled = {plain_name(name): name for name in reversed(list(names))}
    return next((spelled[each] for each in spellings if each in spelled), None)


def names_subject(name: str) -> bool:
    """Whether such a column usually says what was measured, as `host` and `item_id` do."""
    return bool(_SUBJECT.fullmatch(plain_name(name)))


def names_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name))


def column_list(names: Iterable[str]) -> str:
    return listed([quoted(name) for name in names], most=12)
