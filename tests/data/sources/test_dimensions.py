import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from casebench.data.clock import readable
from casebench.data.errors import InputError
from casebench.data.sources import ImportOptions, Upload, find_cases, merge_world, read_files

HEAD = "date,region,rate,n\n"
WIDE = HEAD + "2026-03-02,north,0.6,300\n2026-03-02,south,0.2,100\n2026-03-03,north,0.5,100\n2026-03-03,south,0.1,100\n"


def read(*files, dimensions=("region",), usual=(), columns=None, **extras):
    sources = [Upload("m.csv", each.encode()) if isinstance(each, str) else each for each in files]
    extras = {kind: Upload(f"{kind}.csv", text.encode()) for kind, text in extras.items()}
    options = ImportOptions(monitored="m", dimensions=dimensions, columns=columns or {})
    return read_files(sources, options=options, usual_dimensions=usual, **extras)


def merged(*readings):
    world = None
    for one in readings:
        world, _ = merge_world("d", world, one)
    return world


def said(reading):
    return "\n".join(note.text for note in reading.notes if note.level != "read")


def total(held):
    [series] = held.series
    return pytest.approx(series.values.tolist(), nan_ok=True)


def opened(reading, *earlier):
    cases, _ = find_cases("d", merged(*earlier, reading), reading, "detect")
    return [(case.key.segment, readable(case.as_of)) for case in cases]


def test_a_total_is_the_weighted_mean_of_its_cells_in_wide_and_long_files():
    long = pd.read_csv(io.StringIO(WIDE)).rename(columns={"rate": "value"}).assign(metric="rate")
    for reading in (read(WIDE), read(long)):
        assert total(reading) == [0.5, 0.3]
        assert reading.series[0].sample_sizes.tolist() == [400, 200]
        assert reading.cubes[0].labels == {"region": ("north", "south")}
        assert said(reading) == ""


@pytest.mark.parametrize(
    ("rows", "value", "note"),
    [
        ("a,0.6,\nb,0.2,", 0.4, ""),
        ("a,0.6,3\nb,0.2,", 0.5, "1 value without a sample size"),
        ("a,0.6,3\nb,0.2,0", 0.6, "1 value with a sample size of 0"),
        ("a,0.6,3\nb,,9", 0.6, ""),
        ("a,0.6,3\n,0.2,1", 0.5, ""),
        ("a,0.6,3\nb,0.2,1\nb,0.2,1", 0.5, "1 repeated row counted once"),
        ("a,0.6,3\na,0.2,1", 0.5, "1 row with the cell and time of another"),
        ("a,0.6,3\nb,0.2,1\nTotal,0.9,4", 0.5, "skipped a total of other cells in row 4"),
        ("EUR,0.6,3\nALL,0.2,1", 0.5, ""),
        ("all,0.5,4", 0.5, ""),
    ],
)
def test_what_counts_in_a_total(rows, value, note):
    reading = read(HEAD + "".join(f"2026-03-02,{row}\n" for row in rows.splitlines()))
    assert total(reading) == [value]
    assert note in said(reading) if note else said(reading) == ""


def test_a_metric_without_any_value_has_no_cube_and_a_file_without_any_record_is_refused():
    reading = read("date,metric,region,value\n2026-03-02,a,north,1\n2026-03-02,b,north,\n")
    assert [cube.key.metric for cube in merged(reading).cubes] == ["a"]
    with pytest.raises(InputError, match="every value has a sample size of 0"):
        read(HEAD + "2026-03-02,north,1,0\n")


@pytest.mark.parametrize("form", ["frame", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("column", "labels"),
    [
        ([500.0, 2.5, None], ("(blank)", "2.5", "500")),
        (np.array([500, 404, 200], np.float32), ("200", "404", "500")),
        ([Decimal("500.00"), Decimal("404.00"), None], ("(blank)", "404", "500")),
        ([True, False, True], ("False", "True")),
        (["007", "7", "NA"], ("007", "7", "NA")),
    ],
)
def test_typed_values_read_as_a_person_would_write_them(form, column, labels):
    source = pd.DataFrame({"date": "2026-03-02", "region": column, "rate": [1, 2, 3]})
    if form != "frame":
        content = io.BytesIO()
        (source.to_parquet if form == "parquet" else source.to_excel)(content, index=False)
        source = Upload(f"m.{form}", content.getvalue())
    assert read(source).cubes[0].labels["region"] == labels


def test_a_value_that_another_program_spells_otherwise_is_the_same_cell():
    def file(value, *labels):
        return read(HEAD + "".join(f"2026-03-02,{label},{value},1\n" for label in labels))

    world = merged(file(1, "500", "True", "2.1", "007"), file(3, "500.0", "TRUE", "2.10", "7"))
    assert world.cubes[0].labels["region"] == ("007", "2.1", "2.10", "500", "7", "True")
    assert total(world) == [14 / 6]


@pytest.mark.parametrize("name", ["group", "day", "model", "n", "time", "value"])
def test_a_dimension_takes_no_role_by_its_name(name):
    text = f"when,{name},rate\n2026-03-02,09:00,1\n2026-03-02,10:00,3\n"
    for reading in (read(text, dimensions=[name]), read(text, dimensions=(), usual=[name])):
        assert (total(reading), reading.series[0].key) == ([2], ("m", "rate", "all"))


def test_a_dimension_of_dates_is_not_the_time_and_a_remembered_one_yields_to_a_role():
    assert total(read("when,region,rate\n2026-03-02,2025-01-01,1\n2026-03-02,2025-02-01,3\n")) == [2]
    assert not read("day,rate\n2026-03-02,1\n", dimensions=(), usual=["day"]).cubes
    assert len(read(WIDE, dimensions=(), usual=["region"], columns={"segment": "region"}).series) == 2
    with pytest.raises(InputError, match="cannot be a dimension and have a role"):
        read(WIDE, columns={"segment": "region"})
    with pytest.raises(InputError, match='no column "land" for --dimension'):
        read(WIDE, dimensions=["land"])


def test_each_segment_has_its_own_total_and_cells():
    reading = read("date,segment,region,rate\n2026-03-02,a,x,1\n2026-03-02,a,y,3\n2026-03-02,b,x,7\n")
    assert {one.key.segment: one.values.tolist() for one in reading.series} == {"a": [2], "b": [7]}
    assert [cube.size for cube in reading.cubes] == [2, 1]


def test_columns_that_split_the_rows_are_suggested_by_name():
    frame = pd.read_csv(io.StringIO(WIDE)).assign(source="etl", ticket=list("abcd"))
    notes = said(read(frame, dimensions=()))
    assert 'differ in "region", so each is a segment' in notes
    assert 'to monitor their total and see where it moved, pass --dimension "region"\n' in notes
    assert 'did not use "source", "ticket"' in notes
    further = read(pd.concat([frame.assign(channel="web"), frame.assign(channel="app")]).drop(columns="ticket"))
    assert 'pass --dimension "channel"' in said(further)
    assert further.series[0].sample_sizes.tolist() == [800, 400]


def test_files_of_one_import_may_share_a_period_and_only_real_conflicts_are_named():
    north, south = HEAD + "2026-03-02,north,0.6,300\n", HEAD + "2026-03-02,south,0.2,100\n"
    assert (total(read(north, south)), said(read(north, south))) == ([0.5], "")
    assert "different values for cells of m / rate" in said(read(north, north.replace("0.6", "0.7")))
    plain = "date,rate,missing_rate\n2026-03-01,1,0\n2026-03-01,3,0\n"
    mixed = read(north, plain, dimensions=(), usual=["region"])
    assert "Averaged" in said(mixed)
    assert total(merged(mixed)) == [2, 0.6]


def test_an_alert_opens_one_case_on_the_total_or_on_the_slice_that_it_names():
    assert opened(read(WIDE, alerts="date\n2026-03-03\n")) == [("all", "2026-03-03")]
    alerts = "date,Region\n2026-03-02,\n2026-03-02,all\n2026-03-03,South\n2026-03-03,moon\n"
    expected = [("all", "2026-03-02"), ("region=south", "2026-03-03")]
    assert opened(read(WIDE, alerts=alerts)) == expected
    later = read(dimensions=(), usual=["region"], alerts=alerts)
    assert opened(later, read(WIDE)) == expected
    world = merged(read(WIDE), later, read(HEAD + "2026-03-04,south,0.9,1\n"))
    assert world.by_key["m", "rate", "region=south"].values.tolist() == pytest.approx([0.2, 0.1, 0.9])


def test_an_event_keeps_the_slice_that_it_names():
    events = read(WIDE, events="date,text,region\n2026-03-02,New form,north\n2026-03-03,Holiday,\n").events
    assert [event.text for event in events] == ["New form (region=north)", "Holiday"]


def test_later_files_revise_cells_but_blanks_do_not():
    def after(text):
        return merged(read(WIDE), read(text))

    assert total(after(HEAD + "2026-03-02,south,1,100\n")) == [0.7, 0.3]
    assert total(after(HEAD + "2026-03-02,south,,0\n2026-03-03,east,0.6,100\n")) == [0.5, 0.4]
    unsized = after("date,region,rate\n2026-03-02,south,1\n2026-03-04,south,1\n")
    assert total(unsized) == [0.7, 0.3, 1]
    assert unsized.series[0].sample_sizes.tolist() == pytest.approx([400, 200, np.nan], nan_ok=True)


def test_a_series_keeps_its_dimensions_and_a_file_gets_those_of_the_datasets_that_it_has():
    assert read(WIDE, dimensions=(), usual=["channel", "Region"]).cubes[0].dimensions == ("Region",)
    with pytest.raises(InputError, match='split by "region", and now by "channel"'):
        merged(read(WIDE), read(WIDE.replace("region", "channel"), dimensions=["channel"]))
    _, notes = merge_world("d", merged(read(WIDE)), read("date,rate\n2026-03-04,1\n", dimensions=()))
    assert "come without cells" in notes[0].text


@pytest.mark.parametrize("seed", range(8))
def test_ten_pieces_give_the_totals_and_cubes_of_the_whole_file(seed):
    random = np.random.default_rng(seed)
    levels = [pd.date_range("2026-03-02", periods=8), ["a", "b"], ["north", "south", None], [200.0, 404.0, 500.0]]
    whole = pd.MultiIndex.from_product(levels, names=["date", "metric", "region", "status"]).to_frame(index=False)
    whole = whole.sample(frac=0.9, random_state=seed).reset_index(drop=True)
    rows = len(whole)
    whole["value"] = np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows))
    whole["missing_rate"] = random.random(rows)
    if seed % 2:
        whole["n"] = random.integers(1, 50, rows)
    piece = random.integers(0, 9, rows)
    # The first piece is a draft that the others revise, and pieces overlap.
    pieces = [whole.sample(40, random_state=seed).assign(value=lambda frame: frame.value + 1)]
    pieces += [whole[(piece == number) | (random.random(rows) < 0.1)] for number in range(9)]
    once = merged(read(whole, dimensions=["region", "status"]))
    readings = [read(each, dimensions=["region", "status"]) for each in pieces]
    for world in (merged(*readings), merged(read(*pieces, dimensions=["region", "status"]))):
        assert [cube.labels for cube in world.cubes] == [cube.labels for cube in once.cubes]
        for ours, theirs in zip((*world.series, *world.cubes), (*once.series, *once.cubes), strict=True):
            for field in ("times", "values", "sample_sizes", "missing_rates", "cells", "codes"):
                np.testing.assert_array_equal(getattr(ours, field, None), getattr(theirs, field, None))
