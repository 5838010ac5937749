"""Numbers and times as the offline analyst writes them."""

from functools import lru_cache

from casebench.core.agents.offline.facts import Facts
from casebench.data import clock
from casebench.data.windows import DRIFT, window_name

_ACRONYMS = frozenset({"auc", "roc", "ks", "psi", "mae", "mape", "rmse", "cpu"})


def number(value: float) -> str:
    """Evidence is already rounded to what it means, so all its digits are kept."""
    return f"{value:,.12g}"


def deviations(score: float) -> str:
    return f"{abs(score):,.1f} standard deviations"


def side(change: float) -> str:
    return "above" if change >= 0 else "below"


@lru_cache(maxsize=256)
def when(iso: str) -> str:
    return clock.readable(clock.from_iso(iso))


def period(facts: Facts, iso: str) -> str:
    """A time of the case's own series, which may only stand for a numbered window."""
    return window_name(clock.from_iso(iso)) if "window" in facts["metric_snapshot"] else when(iso)


def on(facts: Facts, iso: str) -> str:
    return f"{'in' if 'window' in facts['metric_snapshot'] else 'on'} {period(facts, iso)}"


def metric(name: str) -> str:
    """`auc` as AUC and `default_rate` as default rate. A name with digits stays whole: they are no figures."""
    if any(character.isdigit() for character in name) or name.startswith(DRIFT):
        return name
    return " ".join(part.upper() if part in _ACRONYMS else part for part in name.split("_"))
