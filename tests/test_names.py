"""One name stands for one thing."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def types_in(file):
    """Its public classes and type aliases."""
    for node in ast.parse(file.read_text("utf-8")).body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign) and not isinstance(node.value, ast.Call):
            yield from (
                target.id for target in node.targets if isinstance(target, ast.Name) and not target.id.isupper()
            )


def test_no_two_types_share_a_name():
    places = defaultdict(list)
    for file in (file for folder in ("core", "data", "evidence", "pages") for file in (ROOT / folder).rglob("*.py")):
        for name in types_in(file):
            places[name].append(file.relative_to(ROOT).as_posix())

    assert places["Run"] == ["core/domain/runs.py"]
    assert {name: files for name, files in places.items() if name[0] != "_" and len(files) > 1} == {}
