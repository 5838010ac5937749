"""Retake the manual's screenshots: python tests/benchmarks/screenshots.py"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from casebench import Workspace
from casebench.core.cli import main
from casebench.core.store.workspace import open_store
from casebench.core.workflows.demo import LENDER
from casebench.core.workflows.triage import read_lender, triage
from support.browser import ROOT, chromium, serving, settle, tab

with tempfile.TemporaryDirectory() as folder:
    triage(open_store(folder), LENDER, read_lender())
    assert main(["triage", "--sample", f"--workspace={folder}"]) == 0
    case_id = Workspace(folder).incidents("sample").case_ids[0][0]
    shots = (
        ("queue", f"queue?run={LENDER}", "dark"),
        ("sample-queue", "queue?run=sample", "light"),
        ("incident", "incident?run=sample", "light"),
        ("case", f"case?run=sample&case={case_id}", "light"),
    )
    with serving(folder) as url, chromium() as browser:
        for name, address, scheme in shots:
            with tab(browser, scheme) as page:
                page.goto(f"{url}/{address}")
                settle(page)
                page.wait_for_timeout(2000)
                height = 400 if name == "sample-queue" else 768
                clip = {"x": 0, "y": 0, "width": 1366, "height": height}
                page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png", clip=clip)
