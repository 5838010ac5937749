"""Numbers and times as the offline analyst writes them."""

from casebench.data import clock


def number(value: float) -> str:
    """Evidence is already rounded to what it means, so all its digits are kept."""
    return f"{value:,.12g}"


def deviations(score: float) -> str:
    return f"{abs(score):,.1f} standard deviations"


def side(change: float) -> str:
    return "above" if change >= 0 else "below"


def percent(share: float) -> str:
    return f"{share:.1%}"


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def when(iso: str) -> str:
    return clock.readable(clock.from_iso(iso))
