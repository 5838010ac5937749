import json

import pandas as pd
import pytest

from casebench.core.workflows.preview import glimpse
from casebench.data.clock import from_iso, readable
from casebench.data.errors import InputError
from casebench.data.sources import FURTHER_ROLES, ImportOptions, Upload, read_files
from casebench.data.windows import window_number


def upload(content, name="m.csv"):
    if isinstance(content, pd.DataFrame):
        return content
    return Upload(name, (content if isinstance(content, str) else json.dumps(content)).encode())


def read(content, **options):
    return read_files([upload(content)], options=ImportOptions(**options))


def points(reading):
    return {s.key[1:]: dict(zip(map(readable, s.times), s.values, strict=True)) for s in reading.series}


def said(reading, level):
    return " ".join(note.text for note in reading.notes if note.level == level)


MONTHS = {"2025-12-01": 0.5, "2026-01-01": 0.25}
QUARTERS = {"2025-10-01": 0.5, "2026-01-01": 0.25}
WEEKS = {"2026-03-02": 0.5, "2026-03-09": 0.25}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Month,ks\n12/2025,0.5\n01/2026,0.25", MONTHS),
        ("Year,Month,ks\n2025,12,0.5\n2026,1,0.25", MONTHS),
        ("Month,Year,Quarter,ks\nDecember,2025,Q4,0.5\nJan,2026,Q1,0.25", MONTHS),
        ("Metric,Dec-25,Jan-26,Feb-26\nks,0.5,0.25,", MONTHS),
        ("Monthly report\n\n,2025-12,2026-01\nks,0.5,0.25", MONTHS),
        (pd.DataFrame([[0.5, 0.25]], ["ks"], pd.to_datetime(list(MONTHS))), MONTHS),
        ("Metric,Year,Jan,Feb\nks,2026,0.5,0.25", {"2026-01-01": 0.5, "2026-02-01": 0.25}),
        ("Name,2025,2026\nks,0.5,0.25", {"2025-01-01": 0.5, "2026-01-01": 0.25}),
        ("Metric,Jan-26\nks,0.25", {"2026-01-01": 0.25}),
        ("Quarter,ks\n2025.4,0.5\n2026.1,0.25", QUARTERS),
        ("Period,ks\n2025.4,0.5\n2026.1,0.25", QUARTERS),
        ("Period,ks\n2025.12,0.5\n2026.1,0.25", MONTHS),
        ("Quarter,ks\n4/2025,0.5\n1/2026,0.25", QUARTERS),
        ("Quarter,ks\n2025-10,0.5\n2026-01,0.25", QUARTERS),
        ("Year,Quarter,ks\n2025,4,0.5\n2026,1,0.25", QUARTERS),
        ("Year,Week,ks\n2026,10,0.5\n2026,11,0.25", WEEKS),
        ("Week,ks\n2026-10,0.5\n2026-11,0.25", WEEKS),
        ("year,month,day,ks\n2026,3,2,0.5\n2026,3,9,0.25", WEEKS),
        ("scored,year,month,ks\n2026-03-02,2026,3,0.5\n2026-03-09,2026,3,0.25", WEEKS),
        ("week,ks\n2026-03-02/2026-03-08,0.5\n2026-03-09/2026-03-15,0.25", WEEKS),
        ("window_start,window_end,ks\n2026-03-02,2026-03-09,0.5\n2026-03-09,2026-03-16,0.25", WEEKS),
        (
            'window,granularity,ks\n"{""start"":""2026-03-02"",""end"":""2026-03-09""}",1 week,0.5',
            {"2026-03-02": 0.5},
        ),
        ("Wall time,Step,ks\n1772409600.0,0,0.5\n1773014400.0,1,0.25", WEEKS),
        ("_time,ks,_span\n2026-03-02,0.5,604800\n2026-03-09,0.25,604800", WEEKS),
        ("date,hour,ks\n2026-03-02,9,0.5\n2026-03-02,10,0.25", {"2026-03-02 09:00": 0.5, "2026-03-02 10:00": 0.25}),
    ],
)
def test_a_layout_gives_the_same_points_as_a_column_of_dates(content, expected):
    assert points(read(content)) == {("ks", "all"): expected}


def test_periods_across_keep_their_rows_apart_and_name_a_wrong_cell_by_its_own_column():
    text = "Region,Dec-25,Jan-26\nnorth,0.5,0.25\nsouth,1,2\n"
    reading = read(text)
    assert points(reading)["value", "north"] == MONTHS
    assert points(read(text, columns=reading.layouts[0].roles)) == points(reading)
    assert glimpse(upload(text)).columns == reading.layouts[0].columns
    with pytest.raises(InputError, match='row 3: "two" in column "Jan-26" is not a number'):
        read(text.replace(",2\n", ",two\n"))


def test_a_date_that_lacks_a_part_is_refused():
    with pytest.raises(InputError, match='row 3: the blank in column "Year" should be part of a date'):
        read("Year,Month,ks\n2025,1,0.5\n,2,0.5\n,3,0.5\n")


def test_cohorts_across_stay_metrics_beside_a_time_column():
    assert list(points(read("date,2025Q1,2025Q2\n2026-03-02,1,2\n"))) == [("2025Q1", "all"), ("2025Q2", "all")]


@pytest.mark.parametrize(
    "content",
    [
        "Quarter,ks\nFY26 Q3,0.5\nFY26 Q4,0.25",
        "Quarter,ks\nQ3 FY2026,0.5\nQ4-FY2026,0.25",
        "Quarter,ks\n2025/26 Q3,0.5\nFY2025-26 Q4,0.25",
        "Fiscal quarter,ks\n2026Q3,0.5\n2026Q4,0.25",
        "Fiscal year,Quarter,ks\n2026,Q3,0.5\n2026,Q4,0.25",
        "Metric,FY26 Q3,FY26 Q4\nks,0.5,0.25",
    ],
)
def test_fiscal_quarters_need_the_month_in_which_the_year_starts(content):
    assert points(read(content, fiscal_year_start=4)) == {("ks", "all"): QUARTERS}
    assert list(points(read(content, fiscal_year_start=1))["ks", "all"]) == ["2026-07-01", "2026-10-01"]
    with pytest.raises(InputError, match=r"row 2: .* is in a fiscal year; pass --fiscal-year-start MONTH"):
        read(content)


def test_a_fiscal_quarter_may_span_new_year_and_the_month_is_checked():
    labels = upload("start,end\nFY26 Q1,FY26 Q1\n")
    [incident] = read_files([], labels=labels, options=ImportOptions(fiscal_year_start=11)).incidents
    assert (incident.start, incident.end + 1) == (from_iso("2025-11-01"), from_iso("2026-02-01"))
    with pytest.raises(InputError, match="from 1 to 12"):
        read("Quarter,ks\nFY26 Q3,0.5", fiscal_year_start=13)


def test_numbered_steps_are_windows_and_do_not_mix_with_dates():
    text = "Step,epoch,loss,loss__MIN\n0,0,3,3\n2000,1,2,2\n40000,2,1,1\n"
    reading = read(text)
    [series] = reading.series
    assert (list(map(window_number, series.times)), reading.window_rows) == ([0, 2000, 40000], 1)
    assert read("trial,loss\n1,3\n2,2\n", columns={"timestamp": "trial"}).window_rows == 1
    assert read("epoch,loss\n1772409600,3\n").window_rows is None
    with pytest.raises(InputError, match="numbered steps cannot stand beside dated series"):
        read_files([upload(text), upload("date,ks\n2026-03-02,1")])
    with pytest.raises(InputError, match=r'row 5: "9000000" .* is beyond step'):
        read(text + "9000000,3,0,0\n")


def test_electrical_units_convert():
    assert read("time,draw\n2026-03-02,950 W\n2026-03-03,1.25 kW\n").series[0].values.tolist() == [950, 1250]


@pytest.mark.parametrize(
    "head",
    ["chunk,f1,f1,f1\nstart_date,value,realized,upper_threshold", "chunk_start_date,f1_value,f1_realized,f1_alert"],
)
def test_nannyml_gives_estimated_and_realized_performance(head):
    expected = {("f1", "all"): {"2026-03-02": 0.5}, ("f1 realized", "all"): {"2026-03-02": 0.25}}
    assert points(read(head + "\n2026-03-02,0.5,0.25,1\n")) == expected


def test_influxdb_fields_are_metrics_and_tags_segments():
    head = "#group,false,false,false,false,true,true\n,result,table,_time,_value,_field,zone\n"
    tables = [("p95", "a"), ("p95", "b"), ("faults", "a")]
    text = "".join(
        head + f",,{n},2026-03-02T00:00:00Z,{n},{field},{zone}\n\n" for n, (field, zone) in enumerate(tables)
    )
    assert points(read(text)) == {key: {"2026-03-02": n} for n, key in enumerate(tables)}


def prometheus(*results, **beside):
    return {"status": "success", "data": {"resultType": "matrix", "result": list(results)}, **beside}


def page(status, day):
    return {"Id": "q", "Label": "ks", "Timestamps": [day], "Values": [0.5], "StatusCode": status}


PLAIN = {"metric": {"__name__": "ks"}, "values": [[1772409600, "0.5"]]}
HISTOGRAMS = {"histograms": [[1772409660, {"count": "1", "sum": "1"}]]}


@pytest.mark.parametrize(
    ("answer", "warning"),
    [
        (prometheus(PLAIN, warnings=["limit reached"]), 'Prometheus warns: "limit reached"'),
        (prometheus(PLAIN, isPartial=True), "has more data than this answer holds"),
        (prometheus(PLAIN, {"metric": {"__name__": "wait"}} | HISTOGRAMS), 'native histograms of "wait"'),
        (prometheus(PLAIN | HISTOGRAMS), 'native histograms of "ks"'),
        ({"MetricDataResults": [page("Complete", "2026-03-02")], "NextToken": "x"}, "has more data"),
        ({"MetricDataResults": [page("Complete", "2026-03-02")], "Messages": [{"Code": "Cut"}]}, 'warns: "Cut"'),
        ({"MetricDataResults": [page("PartialData", "2026-03-02")]}, 'only part of "ks"'),
    ],
)
def test_an_answer_with_gaps_is_read_with_a_warning(answer, warning):
    reading = read(answer)
    assert points(reading) == {("ks", "all"): {"2026-03-02": 0.5}}
    assert warning in said(reading, "warning")


def test_a_paged_answer_that_ends_complete_has_no_warning_and_histograms_alone_are_refused():
    reading = read({"MetricDataResults": [page("PartialData", "2026-03-03"), page("Complete", "2026-03-02")]})
    assert (len(reading.series[0]), said(reading, "warning")) == (2, "")
    with pytest.raises(InputError, match="histogram_quantile"):
        read(prometheus({"metric": {"__name__": "wait"}} | HISTOGRAMS))


FURTHER = {
    "events": upload("Logged,Shipped,Headline\n2026-01-01,2026-03-02,New cut-off\n", "events.csv"),
    "alerts": upload("Raised,Cleared\n2026-03-02,2026-03-03\n", "alerts.csv"),
    "rules": upload("What,Red\nks,0.7\n", "rules.csv"),
    "labels": upload("Opened,Closed\n2026-03-02,2026-03-03\n", "labels.csv"),
}
MAPPING = {"events.timestamp": "Shipped", "events.text": "Headline", "alerts.timestamp": "Raised"}
MAPPING |= {"rules.metric": "What", "rules.upper": "Red", "labels.start": "Opened", "labels.end": "Closed"}


def test_the_columns_of_further_files_can_be_mapped():
    reading = read_files([upload("date,ks\n2026-03-02,1")], **FURTHER, options=ImportOptions(columns=MAPPING))
    day = from_iso("2026-03-02")
    assert (reading.events[0].time, reading.alerts[0].time, reading.incidents[0].start) == (day, day, day)
    assert (reading.events[0].text, reading.rules[0].upper) == ("New cut-off", 0.7)
    layouts = reading.further_layouts
    assert {f"{kind}.{role}": name for kind in FURTHER_ROLES for role, name in layouts[kind].roles.items()} == MAPPING
    assert glimpse(FURTHER["rules"], kind="rules").columns == layouts["rules"].columns == ("What", "Red")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"events.text": "Title"}, 'events.csv: no column "Title" for the role events.text; .*"Headline"'),
        ({"value": "Gini"}, 'm.csv: no column "Gini" for the role value'),
        ({"rules.metric": ""}, "rules.csv: no metric column .* --column rules.metric=NAME"),
        ({"rules.top": "Red"}, '"rules.top" is not a role; choose from rules.metric'),
    ],
)
def test_a_mapping_that_does_not_fit_names_the_role_and_the_column(change, message):
    with pytest.raises(InputError, match=message):
        read_files([upload("date,ks\n2026-03-02,1")], **FURTHER, options=ImportOptions(columns=MAPPING | change))
