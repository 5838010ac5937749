"""From the time on a wall clock to UTC."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from casebench.data.clock import HOUR, MINUTE
from casebench.data.errors import InputError
from casebench.data.series import Times
from casebench.data.sources.cells import Indices, Mask
from casebench.data.sources.table import Table
from casebench.data.terms import option
from casebench.data.wording import quoted

# Names with several meanings, such as CST and IST, are left out on purpose.
_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2}
_HOURS |= {"eest": 3, "jst": 9, "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+])([01]?\d)(?::?([0-5]\d))?(?: ?[(\[].*| [a-z]+)?")


def offset_of(zone: str) -> int | None:
    """How far a written zone is ahead of UTC; None if it is not known."""
    if found := _OFFSET.fullmatch(zone):
        return (int(found[2]) * HOUR + int(found[3] or 0) * MINUTE) * (-1 if found[1] == "-" else 1)
    return _HOURS[zone] * HOUR if zone in _HOURS else None


def find_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo("UTC" if name.casefold() == "utc" else name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        remedy = "use a name such as Europe/Berlin"
        raise InputError(f"{option('timezone')}: {quoted(name)} is not a time zone; {remedy}") from None


def to_utc(table: Table, times: Times, local: Mask, series: Indices | None, zone_name: str) -> Times:
    """Convert the `local` rows. In the hour that clocks repeat, a series' second visit to a time is the later one."""
    zone = find_zone(zone_name)
    wall = pd.DatetimeIndex(times.astype("datetime64[us]"))

    def convert(summer: bool) -> Times:
        placed = wall.tz_localize(zone, ambiguous=np.full(len(wall), summer), nonexistent="NaT")
        return placed.tz_convert(None).to_numpy("datetime64[us]").astype(np.int64)

    one, other = convert(True), convert(False)
    early, late = np.minimum(one, other), np.maximum(one, other)
    skipped = early == np.iinfo(np.int64).min
    if (skipped & local).any():
        moved = wall[skipped].tz_localize(zone, nonexistent="shift_forward").tz_convert(None)
        early[skipped] = late[skipped] = moved.to_numpy("datetime64[us]").astype(np.int64)
        where = table.row_list(skipped & local)
        table.note("warning", f"clocks in {zone_name} skipped the time in {where}: read as the end of the gap")
    if (twice := local & (early != late)).any():
        rows = np.flatnonzero(twice)
        rows = rows[::-1] if times[0] > times[-1] else rows
        visits = pd.DataFrame({"time": times[rows], "series": 0 if series is None else series[rows]})
        second = rows[visits.duplicated().to_numpy()]
        early[second] = late[second]
        reading = "read as before the change, and as after it when it comes again"
        table.note("assumed", f"clocks in {zone_name} showed the time in {table.row_list(twice)} twice: {reading}")
    return np.where(local, early, times)
