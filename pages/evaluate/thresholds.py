"""The threshold control: what other confidence thresholds would have cost in work and in misses."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from casebench.core.checks.escalation import Policy
from casebench.core.domain.runs import Run
from casebench.core.scoring.thresholds import OperatingPoint, can_close, operating_points, risk_coverage
from casebench.core.workflows.workspace import Store
from casebench.data.wording import counted
from casebench.pages.evaluate.confidence import leading_miss, risk_figure, workload_figure
from casebench.pages.evaluate.scores import estimate_words
from casebench.pages.setup.standing import adopt_button
from casebench.pages.shell.charts import draw
from casebench.pages.shell.links import to_url
from casebench.pages.shell.text import muted, paragraph, section, show, table, tag

_FIGURES = {
    "escalation_rate": "Sent to a person",
    "silent_incident_miss": "Incidents dismissed unseen",
    "silent_miss": "Anomalies dismissed unseen",
    "false_confirmation": "False alarms confirmed",
}


def threshold_control(store: Store, rows: pd.DataFrame, run: Run) -> None:
    used, unit = run.spec.policy, "case" if run.spec.trials == 1 else "result"
    held = counted(int((~can_close(rows)).sum()), unit)
    intro = f"Try other thresholds; the run is not changed. Other reasons send {held} to a person at any threshold."
    show(section("Workload against silent misses", muted(intro)))
    chart, controls = st.columns(2, gap="large")
    with controls:
        left, right = st.columns(2, gap="medium")
        with left:
            dismissal = _slider("dismiss", "Confidence needed to dismiss", used.dismissal_confidence)
        with right:
            policy = Policy(_slider("confirm", "Confidence needed to confirm", used.anomaly_confidence), dismissal)
        before, chosen = operating_points(rows, [used, policy])
        figures = [
            [name, estimate_words(getattr(chosen, key)), estimate_words(getattr(before, key)), f"{n:,}"]
            for key, name in _FIGURES.items()
            if (n := getattr(chosen, key).n)
        ]
        show(
            paragraph(tag("b", _sentence(chosen, len(rows), unit))),
            table(["", "Chosen", "As run", "Out of"], figures),
        )
        if policy != used:
            options = f"--dismissal-confidence {dismissal:g} --anomaly-confidence {policy.anomaly_confidence:g}"
            caution = "Thresholds chosen on these cases flatter them. Try them on other cases, in a run with "
            show(muted(caution, tag("code", options)))
            adopt_button(store, run, "Use these thresholds for new cases", asdict(policy))
    with chart:
        curve = risk_coverage(rows, policy)
        if leading_miss(chosen).n:
            draw(risk_figure(curve, chosen), "Silent misses against the share closed without a person", height=320)
        else:
            draw(workload_figure(curve, chosen), "Share sent to a person at each threshold", height=320)


def _slider(name: str, label: str, used: float) -> float:
    """In whole percent, in the URL. Left alone, it stands for the run's own threshold, however fine that is."""
    given = st.query_params.get(name, "")
    chosen = int(given) / 100 if given.isdecimal() and len(given) < 4 and int(given) <= 100 else used
    st.session_state[f"url-{name}"] = round(100 * chosen)
    st.slider(label, 0, 100, format="%d%%", key=f"url-{name}", on_change=to_url(name))
    return chosen


def _sentence(point: OperatingPoint, total: int, unit: str) -> str:
    work = f"People would see {point.escalated:,} of {counted(total, unit)}"
    if not point.silent_miss.n:
        return f"{work}. With no known anomaly, misses cannot be counted."
    return f"{work}, and {point.missed:,} with a known anomaly would be dismissed unseen."
