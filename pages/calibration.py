"""Calibration: can the agent's confidence be believed, and where should the thresholds be?"""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from casebench.core.render.scores import figure_rows, trial_rows
from casebench.core.render.words import percent
from casebench.core.scoring.calibration import Calibration, calibration, quiet_warning
from casebench.core.scoring.figures import CALIBRATION, WORKLOAD, cells
from casebench.core.scoring.intervals import numbered
from casebench.core.scoring.scores import workload
from casebench.core.scoring.trials import trial_figures
from casebench.core.workflows.workspace import open_store
from casebench.data.wording import counted, plain
from casebench.pages.evaluate.confidence import confidence_figure, reliability_figure
from casebench.pages.evaluate.scores import estimate_words, figure_table, label_picker
from casebench.pages.evaluate.thresholds import threshold_control
from casebench.pages.shell.charts import draw
from casebench.pages.shell.context import current_run
from casebench.pages.shell.links import url_select
from casebench.pages.shell.text import headline, muted, notice, section, show, table

_CLOSE_ENOUGH = 0.1
"""A calibration error that is surely below one bin's width is not worth a warning."""


def main() -> None:
    store = open_store()
    run = current_run(store)
    top = st.container()
    rows = numbered(label_picker(store, run).rows)
    overall = calibration(rows)
    with top:
        _answer(rows, overall)
    if overall.bins:
        _reliability(rows, overall)
    else:
        _without_labels(rows)
    if len(rows):
        threshold_control(store, rows, run)
    if run.spec.trials > 1:
        figures = figure_table(trial_rows(asdict(trial_figures(rows))))
        show(section(f"Over {run.spec.trials:,} trials", muted("A trial passes when its verdict is right."), figures))


def _answer(rows: pd.DataFrame, found: Calibration) -> None:
    if not found.bins:
        lacking = "labelled findings" if rows["answered"].any() else "findings"
        headline(f"Without {lacking}, confidence cannot be checked.", "What can still be known is below.")
        return
    scored, error = rows[rows["decidable"] & rows["answered"]], found.calibration_error
    claimed, right = percent(scored["confidence"].mean()), percent(scored["right"].mean())
    if error.low:
        reading = "Its confidence and its accuracy differ by more than chance."
    elif error.high is not None and error.high < _CLOSE_ENOUGH:
        reading = "Its confidence is close to its accuracy."
    else:
        reading = "There are too few cases to say how well its confidence matches its accuracy."
    headline(
        f"The agent is {claimed} sure on average, and right {right} of the time.",
        f"{reading} The calibration error is {estimate_words(error)}, on {counted(error.n, 'answered case')}.",
    )
    if warning := quiet_warning(found):
        notice(warning, tone="amber")


def _reliability(rows: pd.DataFrame, overall: Calibration) -> None:
    chosen = rows
    groups = {name: sorted(rows[name].dropna().unique()) for name in ("scenario", "difficulty")}
    if any(groups.values()):
        with st.container(horizontal=True, width=520):
            for name, options in groups.items():
                if choice := url_select(name, f"Any {name}", options, plain):
                    chosen = chosen[chosen[name] == choice]
    found = overall if chosen is rows else calibration(chosen)
    if not found.bins:
        notice("No answered, decidable case matches these filters.")
        return
    diagram, parts = st.columns(2, gap="large")
    with diagram:
        show(section("Confidence against accuracy", muted("A point below the diagonal claims more than it delivers.")))
        draw(reliability_figure(found), "Accuracy and number of findings in each bin of confidence", height=380)
        with st.expander("As a table"):
            bins = [
                [f"{each.start:.0%} to {each.end:.0%}", f"{each.findings:,}", estimate_words(each.accuracy)]
                for each in found.bins
            ]
            show(table(["Confidence", "Findings", "Right"], bins))
    with parts:
        _decomposition(found)


def _decomposition(found: Calibration) -> None:
    band = found.quiet_band
    claimed = "" if band.confidence is None else f" (claims {band.confidence:.0%})"
    quiet = [f"Right at {band.start:.0%} to {band.end:.0%}{claimed}", *cells(vars(band.accuracy))]
    figures = figure_table([*figure_rows(asdict(found), CALIBRATION), quiet])
    meaning = muted(
        "The score is reliability (how far confidence is off), minus resolution (how well it tells right from wrong), "
        f"plus uncertainty (how mixed the outcomes are), plus {found.within_bins:z.3f} from within the bins. Skill "
        "above 0 beats giving every finding the same confidence."
    )
    intro = muted("Always saying 50% gives 0.25.")
    show(section("What the Brier score is made of", intro, figures, meaning))


def _without_labels(rows: pd.DataFrame) -> None:
    spread, shares = st.columns(2, gap="large")
    with spread:
        show(section("How sure the agent says it is"))
        draw(confidence_figure(rows), "Number of findings in each bin of confidence")
    with shares:
        show(section("What needs no labels", figure_table(figure_rows(asdict(workload(rows)), WORKLOAD))))


if __name__ == "__main__":
    main()
