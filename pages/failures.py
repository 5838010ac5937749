"""Failures: is it the agent, the spec or the data?"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.failures import BLAME_WORDS, FAILURE_KINDS, Blame, Diagnosis, FailureGroup, diagnose
from casebench.core.evaluation.traces import read_traces
from casebench.core.scoring.figures import COLUMNS, INVESTIGATION, cells
from casebench.core.scoring.intervals import Estimate
from casebench.core.scoring.investigation import investigate
from casebench.core.scoring.traces import Traces
from casebench.core.workflows.workspace import Store, open_store
from casebench.data.wording import counted, listed, plain
from casebench.pages.evaluate.failed_cases import BLAME_TONES, failed_cases, regression_panel
from casebench.pages.evaluate.scores import estimate_words, label_picker
from casebench.pages.shell.context import current_run
from casebench.pages.shell.text import Content, Html, badge, headline, muted, section, show, table, tag

_KEPT_RUNS = 3
_MOST_GROUPS = 20


def main() -> None:
    store = open_store()
    run = current_run(store)
    top = st.container()
    known = label_picker(store, run)
    traces = _traces(store, run, (str(store.folder), run.name, run.done, str(known.rows["stored_at"].max())))
    found = diagnose(known.rows, traces, run.spec)
    with top:
        headline(found.answer, _extent(found, run) if known.source != "none" else None)
    if found.cases:
        show(section("By kind", _kinds(found.overall)))
        splits = {"model": found.by_model, "series": found.by_series}
        if found.by_scenario:
            splits = {"scenario": found.by_scenario, "difficulty": found.by_difficulty}
        for column, (by, groups) in zip(st.columns(2, gap="large"), splits.items(), strict=True):
            with column:
                _groups(by, groups, plain if found.by_scenario else str)
        failed_cases(store, run, known.rows, found.cases)
    regression_panel(store, run)
    _investigation(investigate(known.rows, traces, tools=run.spec.architecture == "tool-using"))


@st.cache_resource(max_entries=_KEPT_RUNS, show_spinner="Reading the run's results")
def _traces(_store: Store, _run: Run, state: tuple[object, ...]) -> Traces:
    """`state` changes whenever a result is stored."""
    return read_traces(_store, _run)


def _extent(found: Diagnosis, run: Run) -> str:
    overall, dismissed = found.overall, sum(failure.dismissed for failure in found.cases)
    said = f"{overall.failures:,} of {counted(overall.judged, 'result')} failed: {estimate_words(overall.rate)}."
    if found.cases:
        said += f" Of these, {dismissed:,} {'was' if dismissed == 1 else 'were'} dismissed without a person."
    return said + (" Simulated faults count as the agent's." if run.spec.faults else "")


def _kinds(overall: FailureGroup) -> Html:
    rows: list[list[Content]] = []
    for name, count in Counter(overall.kinds).most_common():
        kind = FAILURE_KINDS[name]
        blame = badge(BLAME_WORDS[kind.blame].capitalize(), BLAME_TONES[kind.blame])
        share = _bar({kind.blame: count}, overall.failures)
        rows.append([tag("b", kind.label), blame, share, f"{count:,}", tag("span", kind.meaning, css="muted")])
    return table(["Kind", "Down to", "Share", "Failures", "What it means"], rows)


def _groups(by: str, groups: Sequence[FailureGroup], spelled: Callable[[str], str]) -> None:
    most, failing = max(group.failures for group in groups), [group for group in groups if group.failures]
    rows: list[list[Content]] = []
    for group in failing[:_MOST_GROUPS]:
        blame = Counter(FAILURE_KINDS[kind].blame for kind in Counter(group.kinds).elements())
        split = tag("div", ", ".join(f"{count:,} {name}" for name, count in blame.items()), css="muted small")
        tally = f"{group.failures:,} of {group.judged:,}"
        rows.append([spelled(group.name), tag("div", _bar(blame, most), split), tally, estimate_words(group.rate)])
    clean = [spelled(group.name) for group in groups if not group.failures]
    remarks = [f"{len(failing) - len(rows):,} more have as many failures or fewer."] if len(failing) > len(rows) else []
    remarks += [f"No failures in: {listed(clean, _MOST_GROUPS)}."] if clean else []
    header = [plain(by), "Down to", "Failures", "Rate (95% interval)"]
    show(section(f"By {by}", table(header, rows), tag("p", " ".join(remarks), css="muted small")))


def _bar(blame: Mapping[Blame, int], whole: int) -> Html:
    parts = (tag("div", css=BLAME_TONES[name], style=f"width:{count / whole:.2%}") for name, count in blame.items())
    return tag("div", *parts, css="stack stack-width blame")


def _investigation(figures: Mapping[str, Estimate]) -> None:
    rows: list[list[Content]] = []
    for key, (label, style, meaning) in INVESTIGATION.items():
        value, *rest = cells(vars(figures[key]), style)
        shown = tag("span", value, css="muted") if figures[key].value is None else tag("b", value)
        rows.append([label, shown, *rest, tag("span", meaning, css="muted")])
    about = muted("Figures on mechanisms need a synthetic exam, since other labels do not name the true one.")
    figure_rows = table(["Figure", *COLUMNS, "What it counts"], rows)
    show(section("How it investigates", None if figures["root_cause_accuracy"].n else about, figure_rows))


if __name__ == "__main__":
    main()
