from dataclasses import replace

import pytest

from casebench.data.clock import from_iso, readable
from casebench.data.errors import InputError
from casebench.data.samples import sample_file
from casebench.data.series import Scope
from casebench.data.sources import KnownIncident, Upload, find_cases, label_cases, merge_world, read_files
from casebench.data.sources.continuing import continued
from casebench.data.windows import window_name


def reading(values, name="m.csv", column="auc", **extras):
    text = f"date,{column}\n" + "".join(f"2026-03-{day:02},{value}\n" for day, value in enumerate(values, 2))
    files = {kind: Upload(f"{kind}.csv", content.encode()) for kind, content in extras.items()}
    return read_files([Upload(name, text.encode())], **files)


def merged(*readings):
    world = None
    for one in readings:
        world, notes = merge_world("d", world, one)
    return world, " ".join(note.text for note in notes if note.level == "warning")


def cases(one, mode="detect"):
    return find_cases("d", merged(one)[0], one, mode)


def test_the_same_files_twice_change_nothing():
    one = reading([1, 2], events="timestamp,text\n2026-03-02,Hello\n", rules="metric,owner\nauc,Risk\n")
    world, warned = merged(one, one)
    assert (world.series[0].values.tolist(), world.events, world.rules, warned) == ([1, 2], one.events, one.rules, "")


def test_a_new_value_replaces_the_stored_one_but_a_blank_does_not():
    world, warned = merged(reading([1, 2, 3]), reading(["", 5, 3, 4]))
    assert world.series[0].values.tolist() == [1, 5, 3, 4]
    assert "Replaced 1 stored observation: m / auc from 2026-03-03" in warned


def test_a_new_rule_replaces_the_one_with_its_scope():
    world, warned = merged(*(reading([1], rules=f"metric,owner\nauc,{owner}\n") for owner in ("Risk", "Growth")))
    assert [rule.owner for rule in world.rules] == ["Growth"]
    assert "replaced" in warned


def test_a_new_stem_is_questioned_only_when_it_repeats_a_stored_series():
    stored, other = merged(reading([1, 2, 3]))[0], reading([4, 5, 6], "other.csv")
    with pytest.raises(InputError, match='--monitored "m"'):
        continued(stored, reading([1, 2, 3, 4], "again.csv"))
    assert continued(stored, other) is other
    assert merged(reading([1, 2, 3]), other)[1] == ""


def test_names_that_look_misspelt_are_reported():
    assert '"AUC" and "auc"' in merged(reading([1]), reading([1], column="AUC"))[1]
    assert "rules for acu match no series" in merged(reading([1], rules="metric,owner\nacu,Risk\n"))[1]


def test_alerts_open_cases_at_their_own_time_and_unusable_ones_are_reported():
    found, notes = cases(reading([1, 2], alerts="model,time\nm,2026-03-02 10:00\nm,2026-01-01\nx,2026-03-03\n"))
    assert [case.as_of for case in found] == [from_iso("2026-03-02T10:00")]
    assert "matching no series (x)" in notes[0].text
    assert "before the series' first value" in notes[1].text


def test_alerts_that_all_miss_are_an_error():
    with pytest.raises(InputError, match="No alert opens a case"):
        cases(reading([1], alerts="model,time\nx,2026-03-03\n"))


def test_latest_opens_a_case_only_on_the_series_just_read():
    new = reading([7, 8], "new.csv")
    found, _ = find_cases("d", merged(reading([1]), new)[0], new, "latest")
    assert [(case.key.model, readable(case.as_of)) for case in found] == [("new", "2026-03-03")]


def test_label_bounds_are_inclusive_and_scoped():
    found, _ = cases(reading([1], alerts="time\n" + "".join(f"2026-03-0{day}\n" for day in range(2, 6))))
    windows = [
        KnownIncident(found[1].as_of, found[2].as_of, Scope("m")),
        KnownIncident(0, found[3].as_of, Scope("other")),
    ]
    truths = label_cases(found, windows)
    assert [truth.anomaly for truth in truths] == [False, True, True, False]
    assert truths[1].incident == truths[2].incident != truths[0].incident
    assert len({truth.cluster for truth in truths}) == 1


def test_the_sample_holds_an_announced_change_a_small_sample_and_a_real_drop():
    one = read_files([sample_file("metrics")], **{k: sample_file(f"{k}.csv") for k in ("events", "rules", "labels")})
    found, _ = cases(one)
    labels = [truth.anomaly for truth in label_cases(found, one.incidents)]
    assert [case.key.metric for case in found] == ["alert_rate", "alert_rate", "precision", "auc"]
    assert found[1].origin.startswith("Second look")
    assert (labels, merged(one)[1]) == ([False, False, False, True], "")


def test_a_replaced_value_of_a_numbered_window_is_named_by_its_number():
    old, new = (replace(reading([value]), window_rows=100) for value in (1, 2))
    assert merged(old, new)[1].endswith(f"from {window_name(from_iso('2026-03-02'))}")
