"""Units after a number. Each family has one fixed base, so that next week's file lands on the same scale."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A number in this unit is `factor` × 10^`power` in `base`. The power is applied in decimal, without rounding."""

    base: str
    power: int = 0
    factor: int = 1


FRACTION = "fractions"

_UNITS = {
    "%": Unit(FRACTION, -2),
    "‰": Unit(FRACTION, -3),
    "ns": Unit("ms", -6),
    **dict.fromkeys(("us", "µs", "μs"), Unit("ms", -3)),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), Unit("ms", 3)),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), Unit("ms", 3, 60)),
    **dict.fromkeys(("h", "hour", "hours"), Unit("ms", 3, 3600)),
    **dict.fromkeys(("k", "K"), Unit("", 3)),
    **dict.fromkeys(("M", "Mil"), Unit("", 6)),
    **dict.fromkeys(("bn", "Bil"), Unit("", 9)),
    **{
        prefix + base: Unit(base, power)
        for base in ("B", "b", "B/s", "b/s", "bps", "req/s", "ops/s")
        for prefix, power in (("k", 3), ("K", 3), ("K ", 3), ("M", 6), ("G", 9), ("T", 12))
    },
    **{
        prefix + base: Unit(base, power)
        for base in ("W", "Wh", "VA", "V", "A", "J", "Hz")
        for prefix, power in (("µ", -6), ("m", -3), ("k", 3), ("M", 6), ("G", 9), ("T", 12))
    },
    **{
        prefix + base: Unit(base, 0, 1024**step)
        for base in ("B", "b", "B/s", "b/s")
        for step, prefix in enumerate(("Ki", "Mi", "Gi", "Ti"), 1)
    },
}


def unit_of(symbol: str) -> Unit:
    """An unknown symbol is its own base."""
    return _UNITS.get(symbol, Unit(symbol))
