import shlex

from casebench.core.cli import main
from casebench.core.domain.entries import Reveal, SignOff
from casebench.core.release.contract import parse_contract, register
from casebench.core.store.record import list_entries
from casebench.core.store.runs import get_run
from casebench.core.workflows.datasets import generate_dataset
from support.workbench import button, import_and_run, text_of, visit

CONTRACT = """name = "pilot"
scope = "Sort <b>alerts</b>."
owner = "Risk desk"
representative = { dataset = "%s", thresholds.accuracy = { at_least = 0.5 } }
"""


def upload(app, text):
    return app.file_uploader[0].set_value(("pilot.toml", text.encode(), "text/plain")).run()


def test_a_failing_contract_cannot_be_signed_and_lists_its_cases_only_on_the_record(demo):
    app = visit("release", contract="demo-unattended")
    assert 'Fail: "demo-tool-using" breaks' in text_of(app)
    assert "It must be at most 5%." in text_of(app)
    assert button(app, "Sign off").disabled
    assert button(app, "Reveal the cases").disabled
    assert not app.page_link
    app.sidebar.text_input[0].input("Audit").run()
    linked = {link.label.removeprefix("Open case ") for link in button(app, "Reveal the cases").click().run().page_link}
    assert linked == {case for each in list_entries(demo, Reveal, "audit") for case in each.case_ids} != set()


def test_an_uploaded_contract_is_checked_judged_and_signed_by_name(demo):
    app = visit("release", contract="own")
    assert "scope is missing" in text_of(upload(app, 'name = "pilot"'))
    assert "Sort <b>alerts</b>." in text_of(upload(app, CONTRACT % "demo"))
    assert "give your name" in text_of(button(app, "Sign off").click().run())
    app.sidebar.text_input[0].input("Risk desk")
    assert "It is up to date." in text_of(button(app, "Sign off").click().run())
    assert [entry.actor for entry in list_entries(demo, SignOff)] == ["Risk desk"]

    later = visit("release", run="demo-tool-using")
    assert "pilot (on the record)" in later.selectbox(key="url-contract").options
    assert "It is up to date." in text_of(later)
    other = text_of(visit("release", run="demo-single-shot"))
    assert 'Nobody has signed off "demo-single-shot"' in other
    assert "Risk desk signed" not in other


def test_a_contract_outlasts_a_change_of_view_and_each_version_is_listed(demo):
    app = upload(visit("release", contract="own"), CONTRACT % "demo")
    for view in ("certificate", "gate"):
        app.query_params["view"] = view
        app.run()
    assert 'criteria of "pilot"' in text_of(app)
    for least in ("0.5", "0.6"):
        register(demo, parse_contract((CONTRACT % "demo").replace("0.5", least).encode(), "pilot.toml"))
    listed = visit("release").selectbox(key="url-contract").options
    assert listed[:2] == ["pilot, version 2 (on the record)", "pilot, version 1 (on the record)"]


def test_unlabelled_data_is_not_enough_evidence(empty):
    import_and_run(empty)
    assert "Upload a contract to judge this run" in text_of(visit("release"))
    assert "This contract is for another dataset" in text_of(visit("release", contract="demo-assisted"))
    text = text_of(upload(visit("release", contract="own"), CONTRACT % "mine"))
    assert 'Not enough evidence: "first"' in text
    assert "too few with labels" in text


def test_a_workspace_without_a_run_leads_to_the_next_step(empty, tmp_path, monkeypatch):
    generate_dataset(empty, "exam", cases=3)
    [command] = visit("release").code
    monkeypatch.setenv("CASEBENCH_WORKSPACE", str(tmp_path / "another"))
    assert main(shlex.split(command.value)[1:]) == 0
    assert get_run(empty, "first").finished
