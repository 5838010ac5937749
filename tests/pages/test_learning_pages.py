import pandas as pd
import pytest

from casebench import Workspace
from support.recurring import DAYS, rule, triage
from support.workbench import button, text_of, visit
from support.workspaces import day, require_blind

SIZES = (14, 15, 16, 17)
NOTE = "Moved to *new* <b>hosts</b>."


@pytest.fixture
def workspace(empty):
    return Workspace(empty.folder)


def opened(page, **parameters):
    app = visit(page, run="triage", **parameters)
    app.session_state["reviewer"] = "Model Risk"
    return app.run()


def test_the_page_applies_new_decisions_and_says_what_they_changed_and_missed(workspace):
    last = triage(workspace, SIZES).case_id[3]
    assert "Nobody has decided a case." in text_of(opened("learning"))
    rule(workspace, range(3), False)

    app = button(opened("learning"), "Apply them now").click().run()

    assert "Decisions have made the queue shorter." in text_of(app) and "what they hide is unknown" in text_of(app)
    rule(workspace, [3], True)
    app = opened("learning")
    assert "People have checked 1 of 1 auto-dismissed case, and found 1 to be real." in text_of(app)
    assert workspace.learning("triage")["missed_case_ids"] == [last]


def test_a_synthetic_run_does_not_learn(demo):
    assert "do not learn" in text_of(visit("learning"))


def test_a_case_shows_earlier_decisions_with_their_notes_unless_it_is_blind(workspace, empty):
    triage(workspace, SIZES[:3])
    rule(workspace, [0], False, note=NOTE)
    last = triage(workspace, SIZES).case_id[3]
    assert f"{day(DAYS[0])} This series Dismissed About as large {NOTE}" in text_of(opened("case", case=last))

    require_blind(empty, "Audit", [last])
    app = opened("case", case=last)
    assert NOTE not in text_of(app) and "Earlier decisions" not in [each.label for each in app.button]


@pytest.mark.parametrize("page", ["case", "incident"])
def test_one_click_says_that_the_quoted_note_explains_it(workspace, page):
    events = pd.DataFrame({"timestamp": [day(DAYS[0])], "text": [NOTE]})
    [finding] = triage(workspace, [8], events=events).itertuples()
    assert finding.disposition == "escalated" and NOTE in finding.summary

    button(opened(page, **{page: finding.case_id}), "The release note explains it").click().run()

    [decision] = workspace.decisions().itertuples()
    assert f"The release note explains it: “{NOTE}”" in decision.note
    assert not workspace.incidents("triage").needs_attention.any()


def test_without_a_note_there_is_no_such_button(workspace):
    app = opened("case", case=triage(workspace, [8]).case_id[0])
    assert not any("release note" in each.label for each in app.button)
