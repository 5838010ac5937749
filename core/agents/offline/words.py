"""Numbers and times as the offline analyst writes them."""

import math
import re
from functools import lru_cache

from casebench.core.agents.offline.facts import Facts
from casebench.data import clock
from casebench.data.series import ALL
from casebench.data.windows import DRIFT, MISSING, RECALL, window_name
from casebench.data.wording import inert, shortened

_ACRONYMS = frozenset({"auc", "roc", "ks", "psi", "mae", "mape", "rmse", "cpu"})
_FAMILIES = {MISSING: "missing rate of", RECALL: "recall of class"}
_NAMES = {"brier": "Brier score", "macro_f1": "macro F1"}
_LARGE = ((9, " billion"), (6, " million"))
_QUOTED_CHARACTERS = 160
_PLURAL = re.compile(r"[a-z_ ]*[a-z]{3}[^siua\W_]s")


@lru_cache(maxsize=256)
def number(value: float, gap: float = math.inf) -> str:
    """To two digits, or three from a thousand, and to as many more as it takes to show a `gap` to another number."""
    if not value:
        return "0"
    size = math.floor(math.log10(abs(value)))
    last = size - 2 if size >= 3 else min(size - 1, 0)
    if 0 < abs(gap) < math.inf:
        last = max(min(last, math.floor(math.log10(abs(gap) / 3))), size - 11)
    if not -7 <= size < 15:
        return f"{value:.{size - last + 1}g}"
    power, name = next((each for each in _LARGE if size >= each[0] and last >= each[0] - 3), (0, ""))
    text = f"{round(value, -last) / 10**power:,.{max(power - last, 0)}f}"
    # Evidence is rounded already, so zeros past its last digit would claim a precision that it does not have.
    exact = "." in text and not power and float(text.replace(",", "")) == value
    return (text.rstrip("0").rstrip(".") if exact else text) + name


def signed(change: float) -> str:
    return ("+" if change > 0 else "") + number(change)


def exactly(value: float) -> str:
    """For a number that a person gave."""
    return f"{value:,.12g}"


def share(part: float, gap: float = math.inf) -> str:
    return f"{number(100 * part, 100 * gap) if part >= 0.001 else f'{100 * part:.2g}'}%"


def side(change: float) -> str:
    return "above" if change >= 0 else "below"


@lru_cache(maxsize=256)
def when(iso: str) -> str:
    moment = clock.to_datetime(clock.from_iso(iso))
    day = f"{moment.day} {moment:%B %Y}"
    return f"{day} at {moment:%H:%M} UTC" if moment.hour or moment.minute else day


def period(facts: Facts, iso: str) -> str:
    """A time of the case's own series, which may only stand for a numbered window or for a month."""
    snapshot = facts["metric_snapshot"]
    if "window" in snapshot:
        return window_name(clock.from_iso(iso))
    return when(iso).removeprefix("1 ") if snapshot.get("cadence") == "month" and "01T00:00" in iso else when(iso)


def on(facts: Facts, iso: str) -> str:
    named = period(facts, iso)
    return f"{'on' if named[0].isdigit() else 'in'} {named}"


def metric(name: str) -> str:
    """`auc` as AUC and `default_rate` as default rate. A name with digits stays whole: they are no figures."""
    if name in _NAMES:
        return _NAMES[name]
    if any(character.isdigit() for character in name) or name.startswith(DRIFT):
        return name
    if family := next(filter(name.startswith, _FAMILIES), None):
        return f"{_FAMILIES[family]} {name.removeprefix(family)}"
    return " ".join(part.upper() if part in _ACRONYMS else part for part in name.split("_"))


def subject(facts: Facts) -> str:
    """In the singular, also for a metric such as `visits`."""
    model, name, segment = facts.key
    of = "for" if name.startswith(tuple(_FAMILIES)) else "of"
    named = f"level of {metric(name)} for {model}" if _PLURAL.fullmatch(name) else f"{metric(name)} {of} {model}"
    return named + ("" if segment == ALL else f" in segment {segment}")


def joined(names: list[str], most: int) -> str:
    *first, last = names if len(names) <= most else [*names[:most], "others"]
    return f"{', '.join(first)} and {last}" if first else last


def quotation(text: str) -> str:
    return f"“{shortened(inert(text), _QUOTED_CHARACTERS)}”"
