"""A message names an option as the front end in use does."""

import ast
import re
from pathlib import Path

import pytest

from casebench import InputError, Workspace
from casebench.core.render.front_ends import PAGE_TERMS
from casebench.core.workflows.runs import request_run
from casebench.data.terms import speaking

ROOT = Path(__file__).parents[1]
COMMAND_LINE = ("core/cli/", "core/render/command.py", "data/terms.py")
AMBIGUOUS = "when,value\n01/02/2026,1\n03/04/2026,2\n05/06/2026,3\n"


def texts(source):
    """Every string that is not a docstring."""
    nodes = list(ast.walk(ast.parse(source)))
    documentation = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = (node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return [node.value for node in strings if node not in documentation]


def flags_in(source):
    return [text for text in texts(source) if re.search(r"(?<![\w-])--[a-z]", text)]


def test_only_the_command_line_spells_out_a_flag():
    files = [file for folder in ("core", "data", "evidence") for file in (ROOT / folder).rglob("*.py")]
    shared = [file for file in files if not file.relative_to(ROOT).as_posix().startswith(COMMAND_LINE)]

    assert flags_in('raise InputError(f"Give --limit {n}.")')
    assert {file.name: found for file in shared if (found := flags_in(file.read_text("utf-8")))} == {}


def test_one_mistake_is_named_in_each_front_ends_terms(reviewed, cli):
    with pytest.raises(InputError, match=r"^tool_budget cannot be -1: .* greater than or equal to 0"):
        Workspace(reviewed.folder).run("risk", "second", tool_budget=-1)
    with speaking(PAGE_TERMS), pytest.raises(InputError, match=r"^“Tool calls per case” cannot be -1"):
        request_run(reviewed, "second", "risk", "start", {"tool_budget": -1})
    refused = cli("run", "--dataset", "risk", "--name", "second", "--tool-budget", -1)
    assert refused.err.startswith("Error: --tool-budget cannot be -1")


def test_advice_can_be_typed_into_python_as_it_stands(reviewed, tmp_path):
    workspace, file = Workspace(reviewed.folder), tmp_path / "m.csv"
    file.write_text(AMBIGUOUS)

    with pytest.raises(InputError, match="pass day_first=True or day_first=False"):
        workspace.import_files(file, dataset="mine")
    with pytest.raises(InputError, match="continue it with resume=True"):
        workspace.run("risk", "first")
    with pytest.raises(InputError, match=r"Get one with Workspace\.certify\(\)"):
        workspace.run("risk", "second", certificate="first")
    notes = workspace.import_files(file, dataset="mine", day_first=True)["notes"]
    assert any("monitored='NAME' changes that" in note for note in notes)


def test_a_users_text_that_looks_like_a_flag_is_left_alone(reviewed):
    with pytest.raises(InputError, match='There is no dataset "--resume"'):
        Workspace(reviewed.folder).run("--resume", "second")


def test_a_warning_points_at_the_callers_line(reviewed, tmp_path):
    workspace, file = Workspace(reviewed.folder), tmp_path / "m.csv"
    file.write_text("when,value\n2026-01-01,1\n2026-01-01,2\n2026-01-02,3\n")

    with pytest.warns(UserWarning) as warned:
        workspace.run("risk", "second", prompt="few-shot")
        workspace.triage(file)

    assert len(warned) > 1 and {each.filename for each in warned} == {__file__}
