import gzip
import io
import json
import zipfile
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from casebench.core.workflows.preview import glimpse
from casebench.data.clock import DAY, from_iso, to_iso
from casebench.data.errors import InputError
from casebench.data.sources import ImportOptions, Upload, limits, read_files

# As text, 1.234 and the third of April would both be in doubt.
FRAME = pd.DataFrame({"auc": [1.234, 2.5]}, index=pd.to_datetime(["2026-04-03", "2026-05-06"]))
FLAT = FRAME.rename_axis("date").reset_index()
EXPECTED = {"auc": {"2026-04-03T00:00:00Z": 1.234, "2026-05-06T00:00:00Z": 2.5}}
ROWS = [["date", "auc"], [date(2026, 4, 3), 1.234], [date(2026, 5, 6), 2.5]]


def source(content):
    if isinstance(content, pd.DataFrame):
        return content
    content = json.dumps(content) if isinstance(content, dict | list) else content
    return Upload("m", content.encode() if isinstance(content, str) else content)


def read(content, **options):
    return read_files([source(content)], options=ImportOptions(**options))


def points(reading):
    return {s.key.metric: dict(zip(map(to_iso, s.times.tolist()), s.values, strict=True)) for s in reading.series}


def said(reading, level=None):
    return " ".join(note.text for note in reading.notes if level in (None, note.level))


def workbook(change=lambda sheet: None, **sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        change(sheet)
    book.save(out)
    return out.getvalue()


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, store_schema=False)
    return out.getvalue()


def archive(name, content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(name, content)
    return out.getvalue()


SAVED = {
    "index": lambda: FRAME,
    "column": lambda: FLAT,
    "objects": lambda: FLAT.astype(object),
    "float32": lambda: FRAME.astype("float32"),
    "periods": lambda: FRAME.to_period("D"),
    "zoned": lambda: FRAME.tz_localize("UTC").tz_convert("Asia/Tokyo"),
    "parquet": FRAME.to_parquet,
    "workbook": lambda: workbook(data=[["A title"], [], *ROWS]),
    "lines": lambda: FLAT.to_json(orient="records", lines=True, date_format="iso"),
    "gzip": lambda: gzip.compress(FLAT.to_json(orient="records", date_format="iso").encode("utf-16")),
    "edited": lambda: '```json\n// AUC\n{"date": ["2026-04-03", "2026-05-06"], "auc": [1.234, 2.5,],}\n```',
    "lists": lambda: {"date": ["2026-04-03", "2026-05-06"], "auc": [1.234, 2.5]},
    "unix index": lambda: {"auc": {"1775174400000": 1.234, "1778025600000": 2.5}},
    "nested": lambda: {"data": [{"date": str(day), "metrics": {"auc": auc}} for day, auc in ROWS[1:]]},
    **{
        f"orient {orient}": lambda orient=orient: FRAME.to_json(orient=orient, date_format="iso")
        for orient in ("columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("way", SAVED)
def test_typed_numbers_and_times_are_the_same_in_every_format(way):
    reading = read(SAVED[way](), decimal=",", day_first=False)
    assert (points(reading), said(reading, "warning")) == (EXPECTED, "")


@pytest.mark.parametrize("way", ["parquet", "workbook", "lines"])
def test_columns_can_be_seen_and_mapped_in_every_format(way):
    assert "auc" in glimpse(source(SAVED[way]())).columns
    assert read(SAVED[way](), columns={"value": "auc"}).layouts[0].shape == "long"


def test_dataframes_serve_for_events_alerts_labels_and_rules():
    day = pd.to_datetime(["2026-04-03"])
    reading = read_files(
        [FRAME],
        events=pd.DataFrame({"text": ["Release"], "expected_change": [1.234]}, index=day),
        alerts=pd.DataFrame(index=day),
        labels=pd.DataFrame({"start": day, "end": day}),
        rules=pd.DataFrame({"metric": ["auc"], "lower": [1.234], "owner": [None]}).set_index("metric"),
        options=ImportOptions(decimal=","),
    )
    start = from_iso("2026-04-03")
    assert (reading.events[0].time, reading.alerts[0].time, reading.incidents[0].end) == (start, start, start + DAY - 1)
    assert (reading.events[0].expected_change, reading.rules[0].lower, reading.rules[0].owner) == (1.234, 1.234, None)


def test_a_workbook_says_which_sheet_was_read_and_takes_another():
    events = [["date", "text"], [datetime(2026, 4, 3, 9, 30), "Release"]]
    book = workbook(Cover=[["Report"]], First=ROWS, Second=[["date", "psi"], ROWS[1]], Events=events)
    assert 'read sheet "First", not "Cover", "Second", "Events"; --sheet' in said(read(book))
    assert list(points(read(book, sheet="second"))) == ["psi"]
    assert read_files([source(book)], events=source(book)).events[0].time == from_iso("2026-04-03T09:30")
    with pytest.raises(InputError, match="one of Cover, First"):
        read(book, sheet="Third")


def test_percent_cells_merged_names_and_text_among_numbers():
    def dress(sheet):
        sheet["C2"].number_format = sheet["D2"].number_format = "0.0%"
        sheet.merge_cells("B2:B3")

    rows = [["date", "model", "rate", "missing rate (%)"], [date(2026, 4, 3), "a", 0.021, 0.05]]
    (series,) = read(workbook(dress, data=[*rows, [date(2026, 4, 4), None, "2,5%"]])).series
    assert (series.key.model, series.values.tolist(), series.missing_rates[0]) == ("a", [0.021, 0.025], 0.05)


def test_an_empty_column_is_named_and_order_and_copies_change_nothing():
    reading = read_files([FRAME[::-1].assign(psi=np.nan), FRAME])
    assert points(reading) == EXPECTED
    assert 'left out "psi", without any value' in said(reading, "warning")


def test_prometheus_labels_name_the_series_with_or_without_the_envelope():
    result = [
        {"metric": {"__name__": "auc", "model": "m", "job": "j", "pod": pod}, "values": [[1772442000.5, value]]}
        for pod, value in (("a", "1.234"), ("b", "2"), ("c", "NaN"))
    ]
    for document in (result, {"status": "success", "data": {"resultType": "matrix", "result": result}}):
        reading = read(document, decimal=",")
        assert {s.key: s.values[0] for s in reading.series} == {("m", "auc", "pod=a"): 1.234, ("m", "auc", "pod=b"): 2}
        assert "Prometheus" in said(reading, "read") and "NaN in 1 sample" in said(reading, "warning")


DAYS = ["2026-05-06T00:00:00Z", "2026-04-03T00:00:00Z"]
NANNYML = "2026-04-03,0,1.234,9\n2026-05-06,1,2.5,9\n"


@pytest.mark.parametrize(
    ("tool", "metric", "content"),
    [
        ("Grafana", "auc", 'sep=,\n"Time","auc"\n1775174400000,1.234\n1778025600000,2.5\n'),
        ("Grafana", "auc", "Series;Time;Value\nauc;2026-04-03;1,234\nauc;2026-05-06;2,5\n"),
        ("CloudWatch", "auc", {"MetricDataResults": [{"Label": "auc", "Timestamps": DAYS, "Values": [2.5, 1.234]}]}),
        (
            "CloudWatch",
            "n Sum",
            {"Label": "n", "Datapoints": [{"Timestamp": DAYS[0], "Sum": 2.5}, {"Timestamp": DAYS[1], "Sum": 1.234}]},
        ),
        ("CloudWatch", "n", "Id,m1\nStatusCode,Complete\nMessages,\nLabel,n\n2026/04/03,1.234\n2026/05/06,2.5\n"),
        ("MLflow", "auc", "run_id,key,value,step,timestamp\nr,auc,1.234,0,1775174400000\nr,auc,2.5,1,1778025600000\n"),
        ("NannyML", "auc", "chunk,chunk,auc,auc\nstart_date,chunk_index,value,upper_threshold\n" + NANNYML),
        ("NannyML", "auc", "chunk,,auc,\nstart_date,chunk_index,value,upper_threshold\n" + NANNYML),
        ("NannyML", "age js", "chunk,chunk,age,age\nchunk,chunk,js,js\nstart_date,key,value,alert\n" + NANNYML),
        ("NannyML", "auc", FLAT.set_axis(pd.Index([("chunk", "start_date"), ("auc", "value")]), axis=1)),
    ],
)
def test_a_tools_export_is_recognised_by_its_shape(tool, metric, content):
    reading = read(content)
    assert (points(reading), said(reading, "warning")) == ({metric: EXPECTED["auc"]}, "")
    assert tool in said(reading, "read")


def test_mlflow_runs_and_the_parts_of_a_nannyml_chunk_are_not_averaged():
    runs = read("run_id,key,value,step,timestamp\na,auc,1,0,1775174400000\nb,auc,2,0,1775174400000\n")
    assert [series.key.segment for series in runs.series] == ["a", "b"]
    one = read("run_id,key,value,step,timestamp\na,auc,1,0,1775174400000\nTotal,,1,,\n")
    assert one.series[0].key.segment == "all"
    head = "chunk,chunk,chunk,auc\nstart_date,end_date,period,value\n"
    chunks = read(head + "2026-04-03,2026-05-06,reference,1.234\n2026-04-03,2026-05-06,analysis,2.5\n")
    assert points(chunks) == EXPECTED


REFUSED = {
    "nested more than 32": lambda: "[" * 100_000,
    "line 2, character 8: not valid JSON": lambda: '{"a": 1}\n{"a": 1',
    'key "a" twice': lambda: '{"a": 1, "a": 2}',
    "differ in length": lambda: {"date": ["2026-04-03"], "auc": [1, 2]},
    'row 2: "soon"': lambda: [{"date": "2026-04-03", "auc": 1}, {"date": "soon", "auc": 1}],
    "missing or malformed": lambda: {"MetricDataResults": [{"Label": "a", "Timestamps": DAYS, "Values": [1]}]},
    "5,000 columns": lambda: [dict.fromkeys(map(str, range(5001)), 1)],
    '"a": a cell has more than 131,072': lambda: [{"a": "x" * 131_073}],
    '"b": a cell has more than 131,072': lambda: parquet(b=["x" * 131_073]),
    "1,000 MB": lambda: parquet(a=pa.DictionaryArray.from_arrays([0] * 20_000, ["x" * 100_000])),
    "Parquet file is damaged": lambda: FRAME.to_parquet()[:-20],
    "gzip file is damaged": lambda: gzip.compress(b"date,auc\n")[:-6],
    "unpacks to more than 200 times": lambda: gzip.compress(bytes(10**6)) * 2000,
    "200 times its size": lambda: archive("xl/workbook.xml", bytes(21 * 10**6)),
    "not an .xlsx workbook": lambda: archive("m.csv", "date,auc"),
    "more than 20,000,000 cells": lambda: workbook(lambda sheet: sheet.cell(20_000, 4_000, 1), data=[]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_broken_or_oversized_file_is_refused_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        read(REFUSED[message]())


def test_a_file_is_measured_before_it_is_read(tmp_path):
    with (tmp_path / "m.csv").open("wb") as hollow:
        hollow.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="1,000 MB"):
        read_files([tmp_path / "m.csv"])
