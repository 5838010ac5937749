import re

import numpy as np
import pytest

from casebench.data.clock import DAY, from_iso, to_iso
from casebench.data.errors import InputError
from casebench.data.series import Event, Rule, Scope
from casebench.data.sources import ImportOptions, KnownIncident, Upload, read_files

CLEAN = "timestamp,model,metric,value\n2026-03-02,Bonität,auc,0.81\n2026-03-16,Bonität,auc,0.795\n"


def upload(content, name="m.csv"):
    return Upload(name, content.encode() if isinstance(content, str) else content)


def read(content, **options):
    return read_files([upload(content)], options=ImportOptions(**options))


def read_extra(kind, content, **options):
    return read_files([upload(CLEAN)], options=ImportOptions(**options), **{kind: upload(content, "x.csv")})


def contents(reading):
    return {s.key: (s.times.tolist(), s.values.tolist()) for s in reading.series}


def warnings(reading):
    return " ".join(note.text for note in reading.notes if note.level == "warning")


def test_a_long_file_gives_its_series_and_layout():
    reading = read(CLEAN)
    times = [from_iso("2026-03-02"), from_iso("2026-03-16")]
    assert contents(reading) == {("Bonität", "auc", "all"): (times, [0.81, 0.795])}
    assert (reading.layouts[0].shape, reading.layouts[0].roles["value"]) == ("long", "value")
    assert (reading.alerts, reading.incidents, warnings(reading)) == (None, None, "")


SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "declared separator": "\ufeffsep=|\n" + CLEAN.replace(",", "|"),
    "title and empty rows": "Report, March\nModel,Bonität\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    "footer": CLEAN + "Total,,,1.605\nSource: risk warehouse\n",
    "units row": CLEAN.replace("value\n", "value\n,,,[ratio]\n"),
    "joined twice": CLEAN + CLEAN,
    "unsorted": "\n".join(CLEAN.splitlines()[i] for i in (0, 2, 1)),
    "other names": CLEAN.replace("timestamp,model,metric,value", "DATE,Model Name,KPI,Value"),
    "percent signs": CLEAN.replace("0.81", "81%").replace("0.795", "79.5 %"),
    "month first": CLEAN.replace("2026-03-02", "3/2/2026").replace("2026-03-16", "3/16/2026"),
    "decomposed accent": CLEAN.replace("ä", "a\u0308", 1),
    "padded quotes": CLEAN.replace("auc", ' "auc" '),
    "full-width digits": CLEAN.replace("0.81", "０．８１"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(way):
    assert contents(read(SAVED[way])) == contents(read(CLEAN))


def test_skipped_rows_and_columns_are_reported():
    assert "a total in row 4" in warnings(read(SAVED["footer"]))
    assert '"host"' in warnings(read("date,auc,host\n2026-03-02,0.8,web\n"))


def test_a_wide_file_has_a_series_per_numeric_column_named_after_the_file():
    text = ",Date,7d,30d,n\n0,2026-03-02,0.8,0.1,500\n"
    reading = read(text)
    assert list(contents(reading)) == [("m", "30d", "all"), ("m", "7d", "all")]
    assert (reading.layouts[0].shape, reading.series[0].sample_sizes.tolist()) == ("wide", [500])
    assert read(text, monitored="churn").series[0].key.model == "churn"


def test_columns_can_be_given_a_role_or_lose_one():
    reading = read("when,region,score,n\n2026-03-02,north,0.8,3\n", columns={"segment": "Region", "sample_size": ""})
    assert list(contents(reading)) == [("m", "n", "north"), ("m", "score", "north")]


def test_a_date_and_a_time_of_day_in_two_columns_are_joined():
    assert to_iso(read("Date,Time,auc\n2026-03-02,9:30,0.8\n").series[0].times[0]) == "2026-03-02T09:30:00Z"


def test_different_values_at_one_time_are_averaged_and_copies_count_once():
    reading = read("date,auc\n2026-03-02,1\n2026-03-02,1\n2026-03-02,3\n2026-03-03,n/a\n")
    np.testing.assert_array_equal(reading.series[0].values, [2, np.nan])
    assert "Averaged different values at repeated times: m / auc at 2026-03-02" in warnings(reading)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
        (b"PK\x03\x04", "workbook is damaged"),
        ("date,auc\n", "no rows of data"),
        ("2026-03-02,0.8\n2026-03-03,0.9\n", "no header row"),
        ("model,value\na,1\n", "--column timestamp=NAME"),
        ("date,value\n2026-03-02,good\n", "holds no numbers"),
        ("date,state\n2026-03-02,good\n", "no column of numbers"),
        ("date,auc\n\n2026-03-02,0.8\n2026-03-03,about 1\n", 'row 4: "about 1" in column "auc" is not a number'),
        ("date,auc\n2026-03-02,0,8\n", "row 2: more cells than the header"),
        ('date,auc\n2026-03-02,"0.8\n2026-03-03,1\n', "row 2: a cell is badly quoted"),
        ("date,auc,auc\n2026-03-02,1,2\n", 'two columns are called "auc"'),
        ("date,metric,a,b\n2026-03-02,auc,1,2\n", "--column value=NAME"),
        ("date,auc,missing_rate\n2026-03-02,1,5\n", "not a share from 0 to 1"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=f"^m.csv.*{re.escape(message)}"):
        read(content)


def test_a_missing_file_or_wrong_option_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_files([tmp_path / "gone.csv"])
    with pytest.raises(InputError, match="not a time zone"):
        read(CLEAN, timezone="Berlin")
    with pytest.raises(InputError, match="not a role"):
        read(CLEAN, columns={"when": "timestamp"})


def test_events_are_read_with_the_same_tolerance_as_metrics():
    text = "Notes\n\nDate;Description;Model;Kind;Expected change\n2.3.2026;Cut-off, new;a;Planned change;-2,5%\n"
    assert read_extra("events", text + "3.3.2026;Hello;;;\n").events == (
        Event(from_iso("2026-03-02"), "Cut-off, new", Scope("a"), "planned_change", -0.025),
        Event(from_iso("2026-03-03"), "Hello"),
    )


def test_a_blank_means_every_except_for_the_segment_of_an_alert():
    assert read_extra("alerts", "timestamp\n2026-03-02\n").alerts[0].scope == Scope(segment="all")
    rules = read_extra("rules", "metric,owner,lower,better\nauc,Risk,0.7,Higher\n").rules
    assert rules == (Rule(Scope(metric="auc"), "Risk", 0.7, None, "higher"),)


def test_a_label_that_ends_on_a_bare_date_includes_that_day():
    start = from_iso("2026-03-02")
    reading = read_extra("labels", "start,end\n2026-03-02,2026-03-02\n2026-03-02,2026-03-02 00:00\n")
    assert reading.incidents == (KnownIncident(start, start + DAY - 1, Scope()), KnownIncident(start, start, Scope()))


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("events", "timestamp,model\n2026-03-02,a\n", "no text column"),
        ("events", "timestamp,text,kind\n2026-03-02,a,party\n", "use release, definition_change"),
        ("rules", "metric,lower,upper\nauc,2,1\n", "above the upper limit"),
        ("labels", "start,end\n2026-03-03,2026-03-02\n", "before the start"),
        ("alerts", "timestamp\n03/04/2026\n", "--day-first or --month-first"),
    ],
)
def test_an_unusable_extra_file_is_refused_with_its_cause(kind, content, message):
    with pytest.raises(InputError, match=f"^x.csv.*{message}"):
        read_extra(kind, content)


@pytest.mark.parametrize(
    ("end", "zone", "following"),
    [
        ("2026-03", None, "2026-04-01"),
        ("2026-W11", None, "2026-03-16"),
        ("Q4 2026", None, "2027-01-01"),
        ("2026", None, "2027-01-01"),
        ("Mar 2026", "Europe/Berlin", "2026-03-31T22:00"),
    ],
)
def test_a_label_that_ends_in_a_period_includes_all_of_it(end, zone, following):
    [incident] = read_extra("labels", f"start,end\n2026-01-01,{end}\n", timezone=zone).incidents
    assert incident.end == from_iso(following) - 1


def test_a_dated_row_is_data_even_if_it_begins_like_a_total_or_a_comment():
    rows = "auc,2026-03-01,web,3\nmean,2026-03-01,,1\n# loans,2026-03-01,web,2\n# saved,2026-03-02\nTotal,,,6\n"
    reading = read("metric,date,segment,value\n" + rows)
    assert {key.metric for key in contents(reading)} == {"auc", "mean", "# loans"}
    assert "a comment in row 5" in warnings(reading) and "a total in row 6" in warnings(reading)
