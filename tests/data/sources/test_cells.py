import contextlib
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pytest

from casebench.data.clock import HOUR, from_iso
from casebench.data.errors import InputError
from casebench.data.sources import ImportOptions, Upload, read_files


def read(rows, separator="\t", **options):
    text = "\n".join(separator.join(f'"{cell}"' for cell in row) for row in [("timestamp", "value"), *rows])
    return read_files([Upload("m.csv", text.encode())], options=ImportOptions(**options)).series[0]


def numbers(cells, **options):
    return read([(1_700_000_000 + n, cell) for n, cell in enumerate(cells)], **options).values.tolist()


def times(cells, **options):
    return read([(cell, n) for n, cell in enumerate(cells)], **options).times.tolist()


@pytest.mark.parametrize(
    ("mark", "group"), [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " "), (",", "\xa0")]
)
@pytest.mark.parametrize(("template", "scale"), [("{}", 1), ("{}%", 100), ("€ {}", 1), ("{} ms", 1)])
def test_any_number_survives_any_spelling_exactly(mark, group, template, scale):
    rng = random.Random(1)
    exact = [Decimal(rng.randint(-(10 ** rng.randint(1, 12)), 10**9)).scaleb(-rng.randint(0, 6)) for _ in range(200)]
    cells = [template.format(f"{n:,f}".translate({ord(","): group, ord("."): mark})) for n in exact]
    assert numbers(cells) == [float(n / scale) for n in exact]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["(1.5)", "−2", "3-", "+.5", "1E-3", "-$4"], [-1.5, -2, -3, 0.5, 0.001, -4]),
        (["840 ms", "1.03 s", "0"], [840, 1030, 0]),
        (["1 KiB", "2 kB"], [1024, 2000]),
        (["0.8", "81%"], [0.8, 0.81]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1", "n/a", "#DIV/0!", "inf", ""], [1, np.nan, np.nan, np.nan, np.nan]),
    ],
)
def test_signs_units_and_blanks_are_understood(cells, expected):
    np.testing.assert_array_equal(numbers(cells), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "2,345"], "could be 1.234 or 1234; pass --decimal"),
        (["1.234", "2.345"], "could be 1.234 or 1234; pass --decimal"),
        (["1.5", "2,5"], "use one decimal mark"),
        (["80", "81%"], "one unit"),
        (["1 ms", "2 kB"], "one unit"),
        (["1", "1.2.3"], "not a number"),
        (["1", "1e999"], "too large"),
        (["1", "-1.7e308"], "row 3.*too large"),
    ],
)
def test_unclear_numbers_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        numbers(cells, separator=";")


def test_the_decimal_option_settles_three_digits_after_a_mark():
    assert (numbers(["1,234"], decimal=","), numbers(["1,234"], decimal=".")) == ([1.234], [1234])


SPELLINGS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y/%m/%d %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%B %d, %Y, %I:%M:%S%p",
    "%d-%b-%Y %H:%M:%S UTC",
    "%a %b %d %H:%M:%S %Y",
    "%Y%m%dT%H%M%SZ",
    "%Y%m%d%H%M%S",
    "%Y-%m-%dT%H:%M:%S.%f%z",
    "%a, %d %b %Y %H:%M:%S %z",
]


def random_seconds():
    return sorted(random.Random(2).sample(range(10**9, 2 * 10**9), 200))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_moment_survives_any_spelling(spelling):
    rng, seconds = random.Random(3), random_seconds()
    zones = [timezone(timedelta(minutes=30 * rng.randint(-24, 24))) if "%z" in spelling else UTC for _ in seconds]
    cells = [datetime.fromtimestamp(s, zone).strftime(spelling) for s, zone in zip(seconds, zones, strict=True)]
    assert times(cells) == [s * 10**6 for s in seconds]


@pytest.mark.parametrize(
    "spell", [str, "{}.0".format, "{}000".format, "{}000000".format, "{}000000000".format, lambda s: s / 86400 + 25569]
)
def test_any_moment_survives_as_an_epoch_or_a_day_number(spell):
    assert times(map(spell, random_seconds()), timezone="UTC") == [s * 10**6 for s in random_seconds()]


@pytest.mark.parametrize(
    "cell", ["2024Q2", "Q2 2024", "2024-04", "Apr 2024", "Apr-24", "202404", "2024-W14", "1st April 2024"]
)
def test_a_period_is_dated_by_its_first_day(cell):
    assert times([cell]) == [from_iso("2024-04-01")]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2026"], "could be March or April; pass --day-first or --month-first"),
        (["13/04/2026", "04/13/2026"], "write all dates one way"),
        (["26-03-01", "26-03-02"], "could have the year first or last"),
        (["26/03/01", "26/03/02"], "could have the year first or last"),
        (["2026-02-30"], "not a date"),
        (["2026-03-02 25:00"], "not a date"),
        (["9999-12-31"], "not a date"),
        (["1", "2"], "not a date"),
        (["2026-03-02 09:00 CST"], "several meanings"),
    ],
)
def test_unclear_times_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        times(cells)


def test_the_order_options_settle_day_and_month():
    assert times(["03/04/2026"], day_first=True) == [from_iso("2026-04-03")]
    assert times(["03/04/2026"], day_first=False) == [from_iso("2026-03-04")]


@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_clocks_repeat_gives_distinct_moments(order):
    rows = [
        (f"2025-10-26 {clock}", n) for n, clock in enumerate(["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"])
    ]
    series = read(rows[::order], timezone="Europe/Berlin")
    assert series.times.tolist() == [from_iso("2025-10-25T23:30") + n * HOUR // 2 for n in range(6)]
    assert series.values.tolist() == list(range(6))


def test_a_written_zone_wins_over_the_option():
    assert times(["2026-03-02T09:00Z"], timezone="Asia/Tokyo") == [from_iso("2026-03-02T09:00")]


@pytest.mark.slow
def test_random_cells_are_read_or_refused_but_never_crash():
    rng = random.Random(4)
    pieces = [*"0123456789.,-/: eTQ%()+'٣²", "2026", "12", "Mar", "pm", "9" * 19]
    accepted = 0
    for _ in range(150):
        cell = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        for parse in (numbers, times):
            with contextlib.suppress(InputError):
                accepted += int(np.isfinite(parse([cell])).all())
    assert 0 < accepted < 300


def test_a_short_year_is_last_where_an_option_or_the_run_of_days_says_so():
    expected = [from_iso("2026-03-13"), from_iso("2026-03-14")]
    assert times(["13-03-26", "14-03-26"], day_first=True) == times(["13/03/26", "14/03/26"]) == expected
