"""Retake the README's screenshots from the demo: python tests/benchmarks/screenshots.py"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from casebench.core.store.workspace import open_store
from casebench.core.workflows.demo import LENDER, build_demo, finish_demo
from support.browser import ROOT, chromium, serving, settle, tab

SHOTS = (("incident", LENDER, "light"), ("queue", LENDER, "dark"), ("case", "demo-tool-using", "light"))

with tempfile.TemporaryDirectory() as folder:
    build_demo(store := open_store(folder))
    finish_demo(store)
    with serving(folder) as url, chromium() as browser:
        for name, run, scheme in SHOTS:
            with tab(browser, scheme) as page:
                page.goto(f"{url}/{name}?run={run}")
                settle(page)
                page.wait_for_timeout(2000)
                page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")
