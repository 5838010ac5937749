"""The workbench in Chromium: a first start, and its pages with 100,000 findings in each of two runs.

python tests/benchmarks/workbench.py [--keep FOLDER]

Making the cases and the runs is slow, and takes 3 GB. With --keep, a later start finds them there.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.importing import import_command, write_metrics

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import find_dataset
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset
from support.browser import casebench_app, chromium, serving, settle, tab

CASES = 100_000
IMPORTED = 6_000_000
"""Observations: enough to keep an import writing for all the reviewing."""
PAUSE_MILLISECONDS = 1000
"""Between actions. A person takes longer."""
SEARCHES = ("drift", "auc", "fraud", "missing", "season")
# Timed inside the page, from the event to the first frame in which the script has ended and `ready` holds.
_WATCH = """ready => { window.timed = new Promise(done => {
    const holds = new Function("text", `return ${ready}`);
    const text = selector => [...document.querySelectorAll(selector)].map(each => each.textContent).join(" ");
    const ended = () => document.querySelector("[data-testid=stApp]").dataset.testScriptState === "notRunning";
    const begin = event => {
        for (const kind of ["click", "keydown"]) removeEventListener(kind, begin, true);
        const stop = () => done(performance.now() - event.timeStamp);
        const look = () => ended() && holds(text) ? stop() : requestAnimationFrame(look);
        requestAnimationFrame(look);
    };
    for (const kind of ["click", "keydown"]) addEventListener(kind, begin, true);
    setTimeout(() => done(null), 60000);
}) }"""
CHART = "document.querySelector('.js-plotly-plot .scatterlayer .trace')"


def fill(store):
    if not find_dataset(store, "exam"):
        generate_dataset(store, "exam", cases=CASES, seed=1)
    execute_run(store, "first", "exam", RunSpec(), "resume")
    execute_run(store, "second", "exam", RunSpec(tool_budget=2), "resume")


@contextmanager
def importing(store, scratch):
    """Yields a process that has begun to write a long import, and kills it afterwards."""
    write_metrics(file := scratch / "metrics.csv", IMPORTED, 500)
    [(before,)] = store.work.rows("SELECT max(revision) FROM revisions")
    with subprocess.Popen(import_command(file, "more", store.folder), stderr=subprocess.DEVNULL) as writer:
        try:
            while not store.work.rows("SELECT 1 FROM case_rows WHERE revision > ? LIMIT 1", before):
                assert writer.poll() is None
                time.sleep(1)
            yield writer
        finally:
            writer.kill()


def timed(page, act, ready):
    """Seconds from a click or a key until the page has been redrawn."""
    settle(page)
    page.wait_for_timeout(PAUSE_MILLISECONDS)
    page.evaluate(_WATCH, ready)
    act()
    milliseconds = page.evaluate("window.timed")
    assert milliseconds, f"The page never came to this: {ready}"
    return milliseconds / 1000


def new_heading(page):
    return f"![{page.locator('h1').inner_text()!r}, ''].includes(text('h1'))"


def review(page, number, times):
    """From the whole queue: filter it twice, open a case, decide it, and go back."""
    search = page.get_by_label("Search", exact=True)
    search.fill(SEARCHES[number % len(SEARCHES)])
    times["filter the queue by a search"].append(timed(page, lambda: page.keyboard.press("Enter"), new_heading(page)))
    page.get_by_role("link", name="Clear the filters").click()
    page.get_by_role("link", name="Clear the filters").wait_for(state="detached")
    status = page.get_by_text("Auto-confirmed ·")
    times["filter the queue by status"].append(timed(page, status.click, "text('h1').includes('confirmed')"))
    opener = page.get_by_role("link", name="Open case").first
    times["open a case"].append(timed(page, opener.click, f"text('h2').includes('Your decision') && {CHART}"))
    case = page.locator("header[data-case]").get_attribute("data-case")
    moved_on = (
        f"!document.querySelector('[data-case=\"{case}\"]') && text('[role=status]').includes('Saved as') && {CHART}"
    )
    times["save a decision, and open the next"].append(
        timed(page, page.get_by_role("button", name="Approve").click, moved_on)
    )
    go_to(page, "Queue", "need a person")


def go_to(page, title, heading):
    link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
    return timed(page, link.click, f"text('h1').includes({heading!r})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--repeats", type=int, default=40)
    options = parser.parse_args()
    times = defaultdict(list)
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        with tab(browser) as page, serving(f"{scratch}/new", casebench_app()) as url:
            page.goto(f"{url}/queue")
            page.get_by_role("link", name="Open case").first.wait_for()
            print(f"first start to a filled queue: {time.perf_counter() - started:.1f} s", flush=True)

        fill(store := open_store(options.keep or f"{scratch}/large"))
        with tab(browser) as page, serving(store.folder, casebench_app()) as url:
            page.goto(f"{url}/queue?run=first")
            page.get_by_label("Your name").fill("Benchmark")
            page.keyboard.press("Enter")
            for number in range(options.repeats):
                review(page, number, times)
                if number % 8 == 0:
                    times["open Compare"].append(go_to(page, "Compare", "second"))
                    go_to(page, "Queue", "need a person")
            during = defaultdict(list)
            with importing(store, Path(scratch)) as writer:
                for number in range(options.repeats // 2):
                    review(page, number, during)
                assert writer.poll() is None, "The import ended before the reviewing did."
            times |= {f"{action}, during an import": seconds for action, seconds in during.items()}
    print_times(times)


def print_times(times):
    for action, seconds in times.items():
        median, p95 = np.quantile(seconds, [0.5, 0.95])
        print(f"{action}: median {median:.2f} s, p95 {p95:.2f} s, first {seconds[0]:.2f} s, of {len(seconds)}")


if __name__ == "__main__":
    main()
