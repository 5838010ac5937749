"""Compare: which of two runs is better, on which cases, and at what cost?"""

from functools import partial

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.evaluation.comparison import compare_report
from casebench.core.evaluation.default_pair import default_pair, default_partner
from casebench.core.evaluation.history import history_answer, history_report
from casebench.core.render import comparison as said
from casebench.core.scoring.figures import Report, estimate
from casebench.core.scoring.paired import DEFAULT_MARGIN
from casebench.core.workflows.workspace import Store, list_runs, open_store
from casebench.data.errors import InputError
from casebench.data.wording import counted
from casebench.pages.evaluate.all_runs import all_runs
from casebench.pages.evaluate.differences import by_group, difference_chart
from casebench.pages.evaluate.flips import FLIP, flipped_cases
from casebench.pages.evaluate.scores import LABEL_WORDS, chosen_labels
from casebench.pages.setup.trying import try_button
from casebench.pages.shell.context import chosen_run_name, current_run
from casebench.pages.shell.first_start import later_demo_runs
from casebench.pages.shell.fragments import fragment, lazy_tabs
from casebench.pages.shell.jobs import watch
from casebench.pages.shell.links import fill_in_url, from_url, link, url_choice
from casebench.pages.shell.text import badge, headline, muted, notice, paragraph, section, show, table, tag

_FIRST, _SECOND, _MARGIN, _VIEW = "run", "with", "margin", "view"
_MARGINS = ("0.01", "0.02", "0.03", "0.05", "0.1")
_VIEWS = {"pair": "Two runs", "flips": "Flipped cases", "all": "All runs"}


def main() -> None:
    store = open_store()
    unnamed = not (st.query_params.get(_FIRST) or st.query_params.get(_SECOND))
    pair = default_pair(store, chosen_run_name()) if unnamed else None
    if pair and pair[0] != chosen_run_name():
        # The sidebar has been drawn with another run.
        st.query_params.update({_FIRST: pair[0], _SECOND: pair[1]})
        st.rerun()
    first = current_run(store)
    if (demo := later_demo_runs(store)) and demo.is_alive():
        watch(demo)
    elif demo and demo.failure:
        notice(f"Some of the demo's runs are missing. {demo.failure}", tone="amber")
    second = pair[1] if pair else st.query_params.get(_SECOND)
    if not second or second == first.name:
        second = default_partner(store, first)
    if second is None:
        _alone(store, first)
        return
    view = url_choice(_VIEW, "View", _VIEWS, "flips" if FLIP in st.query_params else "pair", segmented=True)
    if view == "all":
        all_runs(store, first, _open_pair)
    else:
        _two_runs(store, first, second, flips=view == "flips")
        fill_in_url(_SECOND, second)


def _alone(store: Store, run: Run) -> None:
    headline(f"“{run.dataset}” has only one run, so there is nothing to compare yet.", "Start a second on its cases.")
    other = "single-shot" if run.spec.architecture == "tool-using" else "tool-using"
    try_button(store, run, f"Run the same agent {other}", other, {"architecture": other, "limit": run.spec.limit})
    link("runs", "Choose other settings", ":material/edit:", view="new", like=run.name)


def _open_pair(first: str, second: str) -> None:
    st.query_params.update({_FIRST: first, _SECOND: second, _VIEW: "pair"})


def _two_runs(store: Store, first: Run, second: str, *, flips: bool) -> None:
    margin = float(from_url(_MARGIN, _MARGINS) or DEFAULT_MARGIN)
    try:
        report = compare_report(store, first.name, second, chosen_labels(), margin)
    except InputError as error:
        headline("These runs cannot be compared.")
        notice(str(error), tone="red")
        _controls(store, first, second)
        return
    if flips:
        flipped_cases(store, report)
        return
    _answer(report)
    _controls(store, first, second)
    _overall(report)
    _details(store, report)


def _controls(store: Store, first: Run, second: str) -> None:
    margins = {share: counted(round(float(share) * 100), "point") for share in _MARGINS}
    runs, labels, equivalence = st.columns([2, 1, 1])
    with runs:
        names = {
            run.name: run.name for run in list_runs(store) if run.dataset == first.dataset and run.name != first.name
        }
        url_choice(_SECOND, "Compare the run in the sidebar with", names, second, label_visibility="visible")
    with labels:
        url_choice("labels", "Labels", LABEL_WORDS, label_visibility="visible")
    with equivalence:
        url_choice(_MARGIN, "Equivalent within", margins, str(DEFAULT_MARGIN), label_visibility="visible")


def _answer(report: Report) -> None:
    first, second = report["first"], report["second"]
    headline(report["answer"])
    if report["verdict"]:
        depths = [{**group, "name": f"{group['name']} cases"} for group in report["by_depth"]]
        difference_chart(report, [{**report, "name": "All cases"}, *depths], "overall")
    scored = f"{said.evidence(report)} Scored against {report['labels']}." if report["verdict"] else None
    show(
        *map(paragraph, said.depth_lines(report)),
        paragraph(scored or "Workload and cost can still be compared."),
        paragraph(said.effort(report)),
    )
    if flipped := report["flipped_cases"]:
        label = f"See the {counted(flipped, 'flipped case')}, trace beside trace"
        st.button(label, type="primary", on_click=st.query_params.update, args=({_VIEW: "flips"},))
    caveats = [
        f'Findings of "{second["run"]}" are by {second["producer"]}.' * (first["producer"] != second["producer"]),
        said.SHARED_POLICY * report["both_offline"],
    ]
    if any(caveats):
        show(*map(muted, filter(None, caveats)))
    for warning in report["warnings"]:
        notice(warning, tone="amber")


def _overall(report: Report) -> None:
    names = [report["first"]["run"], report["second"]["run"]]
    outcomes = table(["Figure (95% interval)", *names, "Difference", "Cases"], said.outcome_rows(report))
    agreement = f"The verdicts agree in {estimate(report['agreement'])} of {counted(report['cases'], 'case')}."
    rows = said.change_rows(report)
    show(outcomes, tag("p", agreement, css="muted small"))
    show(table(["What differs", *names], rows) if rows else muted("Nothing differs between the two manifests."))


@fragment
def _details(store: Store, report: Report) -> None:
    """A fragment, so that opening a tab does not compare the runs again."""
    groups = {"By scenario": "by_scenario", "By difficulty": "by_difficulty"}
    included = muted("Tokens, cost and latency include the reviewer agent's.")
    panels = {
        **{title: partial(by_group, report, key) for title, key in groups.items() if report[key]},
        "Cost and tool use": partial(show, table(said.USAGE_HEADER, said.usage_rows(report)), included),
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
