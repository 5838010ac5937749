import json
from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from casebench.data import clock
from casebench.data.cubes import joined
from casebench.data.series import Event, Scope
from casebench.evidence.drilling.driller import ANSWER_CHARACTERS, QUESTIONS
from casebench.evidence.items import render
from casebench.evidence.kinds import KINDS
from support.cubes import KEY, LABELS, START, Cells, asking, driller, world_of

EAST_WEB = {"region": "east", "channel": "web"}
NOTES = [
    Event(START + day * clock.DAY + 1, text, Scope(model), "planned_change")
    for day, model, text in [
        (3, "fraud", "New rules for the east region."),
        (26, "fraud", "New rules for web in the east."),
        (27, None, "Web pages restyled."),
        (27, "another", "A secret about the east."),
    ]
]


def planted():
    cells, income = Cells(), Cells(seed=1)
    for each in (cells, income):
        each.rates[-3:, each.of(**EAST_WEB)] *= 2
    others = income.cube(KEY._replace(metric="income")), Cells(seed=2).cube(KEY._replace(metric="age"))
    return world_of(cells.cube(), *others, Cells().cube(KEY._replace(model="another", metric="secret")), events=NOTES)


WORLD = planted()


def answer(name, world=WORLD, **arguments):
    content, failed, _ = asking(world).call(name, arguments)
    assert not failed, content
    return json.loads(content)[0]["values"]


def test_the_search_gives_the_slice_with_its_share_and_the_rest_holds_nothing():
    found = answer("locate")
    assert (found["slices"], found["since_periods"]) == (["region=east, channel=web"], 3)
    assert found["shares_of_change"][0] == pytest.approx(1, abs=0.2)
    assert [found[name][0] for name in ("values_before", "values_now")] == pytest.approx([0.08, 0.16], abs=0.01)
    assert found["record_shares_now"] == [0.0833]
    assert answer("locate", without=[EAST_WEB])["pattern"] == "nowhere"


def test_a_breakdown_within_a_slice_adds_up():
    found = answer("break_down", dimension="Channel", where={"REGION": "East"})
    assert (found["slices"][0], found["within"], found["slices_in_all"]) == (
        "region=east, channel=web",
        "region=east",
        3,
    )
    assert sum(found["shares_of_change"]) == pytest.approx(1, abs=0.02)


def test_a_series_is_that_of_its_slice_and_range():
    found = answer("get_series", where={"tier": 2}, start="2026-01-05", end="2026-01-09")
    expected = WORLD.cube_for(KEY).within({"tier": "2"}).total().values[4:9]
    assert found["series_values"] == pytest.approx(expected, rel=1e-3)


def test_what_else_moved_is_sought_within_the_slice():
    assert answer("find_movers", where=EAST_WEB)["movers"] == ["income", "age"]
    assert answer("find_movers", where=EAST_WEB)["shift_scores_z"][0] > 10
    assert max(map(abs, answer("find_movers", where={"region": "west"})["shift_scores_z"])) < 4


def test_the_notes_with_most_of_the_words_come_first_and_no_other_models():
    found = answer("search_notes", words="east, WEB")["note_texts"]
    assert (found[0], len(found)) == ("New rules for web in the east.", 3)
    assert answer("search_notes", words="east", end="2026-01-04")["note_texts"] == ["New rules for the east region."]


def test_a_chart_is_the_series_item_with_a_picture_and_only_for_those_who_see():
    calls = asking(WORLD)
    drawn, listed = (calls.call(name, {"where": EAST_WEB}) for name in ("draw_chart", "get_series"))
    picture = Image.open(BytesIO(b64decode(drawn.images[0].data)))
    assert (drawn.content, listed.images, len(calls.drilled)) == (listed.content, (), 1)
    assert picture.format == "PNG" and len(picture.convert("RGB").getcolors()) > 3
    assert "no tool 'draw_chart'" in asking(WORLD, images=False).call("draw_chart", {}).content


def test_the_same_question_has_the_same_id_however_it_is_put():
    calls = asking(WORLD)
    for where in ({"region": "east", "tier": 1}, {"Tier": "1", "region": "EAST"}, {"region": "west"}):
        calls.call("break_down", {"dimension": "channel", "where": where})
    assert calls.log[0].shown == calls.log[1].shown != calls.log[2].shown


def test_each_set_of_tools_has_its_own_budget():
    calls = asking(WORLD, budget=1, questions=2)
    for name in ("locate", "list_evidence", "locate", "locate", "list_evidence"):
        calls.call(name, {})
    assert [call.status for call in calls.log] == ["ok", "ok", "ok", "over_budget", "over_budget"]


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("break_down", {"dimension": "colour"}, "no dimension. Choose from 'region', 'channel'"),
        ("break_down", {}, "needs a dimension"),
        ("locate", {"where": {"region": "moon"}}, "no value of region. Choose from 'east'"),
        ("locate", {"where": "east"}, "cannot take that where"),
        ("locate", {"since": "last week"}, "since must be a time such as 2026-01-30"),
        ("locate", {"since": "1999-01-01"}, "some earlier values"),
        ("locate", {"where": {"tier": 1}, "without": [{"tier": 1}]}, "No records lie in"),
        ("get_series", {"metric": "secret"}, "no metric of this model"),
        ("get_series", {"end": "1999-01-01"}, "no value in that range"),
        ("search_notes", {"words": "x", "start": "2026-01-09", "end": "2026-01-02"}, "start is after end"),
    ],
)
def test_a_bad_argument_gets_a_helpful_error(name, arguments, said):
    content, failed, _ = asking(WORLD).call(name, arguments)
    assert failed and said in json.loads(content)["error"].replace('"', "'")


def test_withheld_notes_cannot_be_searched_or_reach_the_digest():
    assert asking(WORLD, withheld=["release_notes"]).call("search_notes", {"words": "east"}).is_error
    assert "New rules" in render(driller(WORLD).digest(8))
    assert "New rules" not in render(driller(WORLD, withheld=["release_notes"]).digest(8))


def test_answers_and_the_digest_are_bounded_however_large_the_data():
    labels = {"region": ["north", *(f"{number} {'long ' * 60}" for number in range(400))], "tier": ["1", "2"]}
    notes = [Event(START + number, f"north {number} " * 500) for number in range(2000)]
    world = world_of(Cells(days=300, labels=labels).cube(), events=notes)
    asked = {
        "break_down": {"dimension": "region"},
        "search_notes": {"words": "north"},
        "get_series": {"start": "2000-01-01"},
    }
    sizes = [len(asking(world).call(name, arguments).content) for name, arguments in asked.items()]
    assert min(sizes) > 500 and max(sizes) < 1.5 * ANSWER_CHARACTERS
    assert 7 * ANSWER_CHARACTERS < len(render(driller(world).digest(8))) <= 8 * ANSWER_CHARACTERS + 1


def test_every_declared_field_of_an_answer_is_given():
    given_ = {(item.kind, name) for item in driller(WORLD).digest(8) for name in item.values}
    assert given_ == {(kind.name, name) for kind in KINDS.values() if kind.asked for name in kind.fields}


AS_OF = START + 24 * clock.DAY


def with_another_future():
    """After `AS_OF`: other values, a new region that sorts first, a new feature, and more notes."""
    cubes = []
    for cube in WORLD.cubes[:3]:
        later = Cells(seed=9, labels=LABELS | {"region": ["aaa", "north", "zzz"]}).cube(cube.key)
        cubes.append(joined([cube.between(None, AS_OF), later.between(AS_OF + 1, 2**62)]))
    unborn = replace(cubes[0].between(AS_OF + 1, 2**62), key=KEY._replace(metric="unborn"))
    return world_of(*cubes, unborn, events=[*NOTES, Event(AS_OF + 1, "The east web future.")])


FUTURES = WORLD, with_another_future()
times = st.sampled_from(
    ["2026-01-10", "2026-01-25", "2026-01-25T00:00:00.000001Z", "2026-01-28", "9999-12-31T23:59:59-23:00"]
)
texts = st.sampled_from(["east web future", "unborn", "income", "secret", "region", "tier", "'; DROP TABLE truth; --"])
slices = st.dictionaries(
    st.sampled_from([*LABELS, "x"]), st.sampled_from(["east", "aaa", "north", "web", 1]), max_size=2
)
anything = st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=8), st.lists, max_leaves=3)
ARGUMENTS = {"where": slices, "without": st.lists(slices, max_size=2)} | dict.fromkeys(("since", "start", "end"), times)


@st.composite
def questions(draw):
    tool = draw(st.sampled_from(QUESTIONS))
    takes = {name: ARGUMENTS.get(name, texts) for name in tool.input_schema["properties"] if name != "testing"}
    needed = {name: takes.pop(name) for name in tool.input_schema["required"]}
    wild = draw(st.integers(0, 5)) == 0
    return tool.name, draw(st.fixed_dictionaries(needed, optional=dict.fromkeys(takes, anything) if wild else takes))


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(questions())
def test_no_argument_reveals_anything_of_later_data(question):
    first, second = (asking(world, AS_OF).call(*question) for world in FUTURES)
    assert first == second


def test_nor_do_the_contents_or_the_digest_though_a_day_later_they_differ():
    def told(as_of):
        return [render(driller(world, as_of).digest(8)) for world in FUTURES]

    assert len(set(told(AS_OF))) == 1
    assert ["aaa" in text and "future" in text for text in told(AS_OF + clock.DAY)] == [False, True]
