"""Every command, option, JSON key, Python signature and URL of a release still exists."""

import re
import shutil

import pytest
from streamlit import config

from casebench import InputError, Workspace
from casebench.core.cli import main
from support import surface
from support.releases import FIRST, RELEASES, offered, outputs, unpacked
from support.workbench import text_of, visit

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)

IMPORT_KEYWORDS = "events alerts labels rules monitored timezone day_first decimal columns sheet"
KEYWORDS = {
    "import_files": IMPORT_KEYWORDS,
    "triage": IMPORT_KEYWORDS,
    "import_predictions": "target targets id window_rows time every segment monitored",
    "run": "architecture provider model base_url prompt review_agent review_model tool_budget withheld faults "
    "fault_seed trials limit regression anomaly_confidence dismissal_confidence certificate audit_share",
}
"""Those that no signature shows, since they are taken as `**options`."""

URLS = {
    "overview": ["run=triage"],
    "queue?run=base": [
        *("run=sample", "status=auto_dismissed", "status=all", "q=auc", "model=nothing", "severity=high", "page=2"),
        *("reason=abstained", "assigned=nobody&run=sample", "assigned=to:Validation", "assigned=mine"),
        *("mark=uncertain", "from=2100-01-01", "to=1999-01-01", "blind=1"),
    ],
    "case?run=faulty": ["case=94041a88a7343018", "blind=1"],
    "case?run=faulty&case=94a94ad4cdc22fb0": ["trial=1"],
    "decisions": [
        *("view=agreement", "view=rules", "search=reloaded", "reviewer=Head of Risk", "action=revise"),
        *("mark=blind", "kind=sign_off", "page=2"),
    ],
    "decisions?view=trail": ["search=reloaded"],
    "compare?run=base": ["with=unfinished", "margin=0.1", "labels=decisions"],
    "failures?run=base": ["labels=decisions"],
    "calibration?run=base": ["scenario=level_shift", "difficulty=easy", "dismiss=55", "confirm=99", "labels=decisions"],
    "release?run=base": ["view=certificate", "contract=demo-unattended", "contract=own"],
    "runs": ["run=faulty", "view=new"],
    "tour": ["step=3"],
    "data": [],
    "method": [],
}
"""Each address, and what can be added to it to show something else."""


def keys(value, path=""):
    if isinstance(value, dict):
        return {found for key, each in value.items() for found in (f"{path}/{key}", *keys(each, f"{path}/{key}"))}
    return {found for each in value for found in keys(each, path)} if isinstance(value, list) else set()


def assert_still_takes(now, then, what):
    assert now["default"] == then["default"] or then["required"], what
    assert then["required"] >= now["required"] and now["several"] >= then["several"], what
    assert now.get("takes_value") == then.get("takes_value"), what
    assert not now["choices"] or set(now["choices"]) >= set(then["choices"]) > set(), what


@each_release
def test_every_command_takes_its_old_arguments_and_options(release):
    commands = surface.commands()

    for path, then in offered(release)["commands"].items():
        arguments, options = commands[path]["arguments"], commands[path]["options"]
        for place, old in enumerate(then["arguments"]):
            assert_still_takes(arguments[place], old, (path, place))
        for flag, old in then["options"].items():
            assert_still_takes(options[flag], old, (path, flag))
        added = [*arguments[len(then["arguments"]) :], *(options[flag] for flag in options.keys() - then["options"])]
        assert not any(each["required"] for each in added), path


@each_release
def test_every_python_name_takes_its_old_arguments(release):
    names = surface.python_names()

    for name, then in offered(release)["python"].items():
        assert set(names[name].get("bases", ())) >= set(then.get("bases", ())), name
        now = names[name].get("parameters", [])
        for place, old in enumerate(then.get("parameters", ())):
            there = now[place : place + 1] if "POSITIONAL" in old["kind"] else now
            # An argument that was required may have become optional: every old call gives it.
            assert old in [each | {"default": None} if old["default"] is None else each for each in there], (name, old)
        added = [each for each in now if each not in then["parameters"]]
        assert all(each["default"] is not None or each["kind"].startswith("VAR_") for each in added), name


@pytest.mark.parametrize("method", KEYWORDS)
def test_every_old_keyword_is_still_known(method, tmp_path):
    named = {"dataset": "absent"} | ({"name": "new"} if method == "run" else {})
    named |= {"reference": "absent.csv", "score": "score"} if method == "import_predictions" else {}
    files = () if method == "run" else ("absent.csv",)

    def refusal(keywords):
        with pytest.raises(InputError) as error:
            getattr(Workspace(tmp_path), method)(*files, **named, **dict.fromkeys(keywords))
        return str(error.value)

    assert "There is no option" in refusal(["colour"])
    assert "There is no option" not in refusal(KEYWORDS[method].split())


@each_release
def test_every_report_keeps_its_keys_and_its_exit_code(release, tmp_path, monkeypatch):
    folder = unpacked(release, tmp_path / "old")
    for file in release.glob("*.toml"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    reports = {line: then for line, then in outputs(release)["commands"].items() if line.endswith("--json")}
    assert reports

    Workspace(folder).run("exam", "today")
    signing = ("sign-off", "today", "--spec", "contract.toml", "--reviewer", "Head of Risk", f"--workspace={folder}")
    assert main(list(signing)) == 0

    for line, (code, then) in reports.items():
        # These two speak for today's analyst, which a run of an earlier one cannot vouch for.
        now = surface.printed(folder, *re.sub("^(gate|certify) base", r"\1 today", line).split())
        assert (now[0], keys(then) - keys(now[1])) == (code, set()), line


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    return unpacked(FIRST, tmp_path_factory.mktemp("shown"))


@pytest.mark.parametrize("address", URLS)
def test_every_url_opens_and_each_parameter_still_has_an_effect(address, shown, monkeypatch):
    monkeypatch.setenv("CASEBENCH_WORKSPACE", str(shown))
    config.set_option("server.address", "127.0.0.1")
    page, _, query = address.partition("?")

    def read(*queries):
        pairs = (pair.split("=") for each in queries for pair in each.split("&") if pair)
        return text_of(visit(page, **dict(pairs)))

    plain = read(query)
    assert "cannot be shown" not in plain
    assert [added for added in URLS[address] if (text := read(query, added)) == plain or "be shown." in text] == []
