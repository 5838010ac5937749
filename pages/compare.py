"""Compare: which of two runs is better, on which cases, and at what cost?"""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.comparison import compare_report
from casebench.core.evaluation.history import history_answer, history_report
from casebench.core.render import comparison as said
from casebench.core.scoring.figures import Report, estimate
from casebench.core.scoring.paired import DEFAULT_MARGIN
from casebench.core.workflows.workspace import Store, list_runs, open_store
from casebench.data.errors import InputError
from casebench.data.wording import counted
from casebench.pages.evaluate.differences import by_group, difference_chart
from casebench.pages.evaluate.flips import flipped_cases
from casebench.pages.evaluate.scores import LABEL_WORDS, chosen_labels
from casebench.pages.shell.context import current_run
from casebench.pages.shell.first_start import later_demo_runs
from casebench.pages.shell.fragments import fragment, lazy_tabs
from casebench.pages.shell.jobs import watch
from casebench.pages.shell.links import fill_in_url, link, url_choice
from casebench.pages.shell.text import badge, headline, muted, notice, paragraph, section, show, table, tag

_SECOND, _MARGIN = "with", "margin"
_MARGINS = ("0.01", "0.02", "0.03", "0.05", "0.1")


def main() -> None:
    store = open_store()
    first = current_run(store)
    if (demo := later_demo_runs(store)) and demo.is_alive():
        watch(demo)
    elif demo and demo.failure:
        notice(f"Some of the demo's runs are missing. {demo.failure}", tone="amber")
    others = [run for run in list_runs(store) if run.name != first.name]
    if not others:
        headline("There is only one run, so there is nothing to compare yet.", "Start a second on the same dataset.")
        link("runs", "Start a run", ":material/arrow_forward:")
        return
    answer = st.container(gap="xsmall")
    second, margin = _controls(first, others)
    try:
        report = compare_report(store, first.name, second, chosen_labels(), margin)
    except InputError as error:
        with answer:
            headline("These runs cannot be compared.")
            notice(str(error), tone="red")
        return
    with answer:
        _answer(report)
    _overall(report)
    _details(store, report)
    fill_in_url(_SECOND, second)


def _controls(first: Run, others: Sequence[Run]) -> tuple[str, float]:
    nearest = min(
        others, key=lambda run: (run.dataset != first.dataset, not run.finished, len(run.spec.differences(first.spec)))
    )
    second = st.query_params.get(_SECOND)
    if not second or second == first.name:
        second = nearest.name
    margins = {share: counted(round(float(share) * 100), "point") for share in _MARGINS}
    runs, labels, equivalence = st.columns([2, 1, 1])
    with runs:
        names = {run.name: run.name for run in others}
        url_choice(_SECOND, "Compare the run in the sidebar with", names, second, label_visibility="visible")
    with labels:
        url_choice("labels", "Labels", LABEL_WORDS, label_visibility="visible")
    with equivalence:
        margin = url_choice(_MARGIN, "Equivalent within", margins, str(DEFAULT_MARGIN), label_visibility="visible")
    return second, float(margin)


def _answer(report: Report) -> None:
    first, second = report["first"], report["second"]
    headline(report["answer"])
    scored = f"{said.evidence(report)} Scored against {report['labels']}." if report["verdict"] else None
    other = f'Findings of "{second["run"]}" are by {second["producer"]}.'
    show(
        paragraph(tag("strong", said.effort(report))) if report["both_offline"] else None,
        paragraph(scored or "Workload and cost can still be compared."),
        muted(other) if first["producer"] != second["producer"] else None,
        muted(said.SHARED_POLICY) if report["both_offline"] else None,
    )
    for warning in report["warnings"]:
        notice(warning, tone="amber")


def _overall(report: Report) -> None:
    names = [report["first"]["run"], report["second"]["run"]]
    outcomes = table(["Figure (95% interval)", *names, "Difference", "Cases"], said.outcome_rows(report))
    agreement = f"The verdicts agree in {estimate(report['agreement'])} of {counted(report['cases'], 'case')}."
    picture, changes = st.columns([3, 2], gap="large") if report["verdict"] else (None, st.container())
    if picture:
        with picture:
            difference_chart(report, [{**report, "name": "Accuracy"}], "overall")
    with changes:
        rows = said.change_rows(report)
        show(table(["What differs", *names], rows) if rows else muted("Nothing differs between the two manifests."))
    show(outcomes, tag("p", agreement, css="muted small"))


@fragment
def _details(store: Store, report: Report) -> None:
    """A fragment, so that opening a tab does not compare the runs again."""
    groups = {"By scenario": "by_scenario", "By difficulty": "by_difficulty"}
    included = muted("Tokens, cost and latency include the reviewer agent's.")
    panels = {
        **{title: partial(by_group, report, key) for title, key in groups.items() if report[key]},
        "Cost and tool use": partial(show, table(said.USAGE_HEADER, said.usage_rows(report)), included),
        "Flipped cases": partial(flipped_cases, store, report),
        "History": partial(_history, store, report),
    }
    lazy_tabs(panels, "compare-tab")


def _history(store: Store, report: Report) -> None:
    listed: set[str] = set()
    for name in (report["first"]["run"], report["second"]["run"]):
        if name in listed:
            continue
        history = history_report(store, name, chosen_labels(), report["margin"])
        listed.update(run["run"] for run in history["runs"])
        rows = [
            [*cells[:-2], badge(cells[-2], "red" if run["regression"] else "grey") if cells[-2] else None, cells[-1]]
            for run, cells in zip(history["runs"], said.history_rows(history), strict=True)
        ]
        found = table(said.HISTORY_HEADER, rows) if rows[1:] else None
        show(section(f"The settings of {name}", paragraph(history_answer(history)), found))


if __name__ == "__main__":
    main()
