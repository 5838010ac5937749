"""The threshold control: what other confidence thresholds would have cost in work and in misses."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from casebench.core.checks.escalation import Policy
from casebench.core.domain.runs import Run
from casebench.core.scoring.intervals import Estimate
from casebench.core.scoring.thresholds import (
    OperatingPoint,
    can_close,
    incident_misses,
    operating_points,
    risk_coverage,
)
from casebench.core.workflows.workspace import Store, list_datasets
from casebench.data.wording import counted
from casebench.pages.evaluate.confidence import leading_miss, risk_figure, workload_figure
from casebench.pages.evaluate.scores import estimate_words
from casebench.pages.setup.standing import adopt_button
from casebench.pages.setup.trying import try_button
from casebench.pages.shell.charts import draw
from casebench.pages.shell.links import link, to_url
from casebench.pages.shell.text import muted, paragraph, section, show, table, tag

_FIGURES = {
    "escalation_rate": "Sent to a person",
    "silent_incident_miss": "Incidents dismissed unseen",
    "silent_miss": "Anomalies dismissed unseen",
    "false_confirmation": "False alarms confirmed",
}
_TOUCHED = "Incidents with any case dismissed"
_TWO_COUNTS = (
    "An incident is dismissed unseen if every case of it is, since one case is enough to find it. A certificate is "
    "stricter, and counts it as missed if any case is dismissed."
)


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
            [name, _words(getattr(chosen, key)), _words(getattr(before, key)), f"{n:,}"]
            for key, name in _FIGURES.items()
            if (n := getattr(chosen, key).n)
        ]
        if by_incident := chosen.silent_incident_miss.n:
            both = [policy.dismissal_confidence, used.dismissal_confidence]
            incidents, touched, _ = incident_misses(rows, both, imported=True)
            figures.insert(2, [_TOUCHED, *(f"{each:,} of {incidents:,}" for each in touched), f"{incidents:,}"])
        show(
            paragraph(tag("b", _sentence(chosen, len(rows), unit))),
            table(["", "Chosen", "As run", "Out of"], figures),
            tag("p", _TWO_COUNTS, css="muted small") if by_incident else None,
        )
        if chosen.silent_miss.n and chosen.silent_miss.value is None and not run.spec.recorded:
            target = {"run": run.name, "view": "certificate", "labels": "decisions"}
            link("release", "Queue a random sample to find out", ":material/arrow_forward:", **target)
        if policy != used:
            show(muted("Thresholds chosen on these cases flatter them, so try them on another dataset too."))
            datasets = sorted((each.name for each in list_datasets(store)), key=lambda name: name != run.dataset)
            try_button(store, run, "Use these thresholds", "thresholds", asdict(policy), datasets)
            adopt_button(store, run, "Use these thresholds for new cases", asdict(policy))
    with chart:
        curve = risk_coverage(rows, policy)
        if leading_miss(chosen).value is not None:
            known = [point for point in curve if leading_miss(point).value is not None]
            draw(risk_figure(known, chosen), "Silent misses against the share closed without a person", height=320)
        else:
            draw(workload_figure(curve, chosen), "Share sent to a person at each threshold", height=320)


def _slider(name: str, label: str, used: float) -> float:
    """In whole percent, in the URL. Left alone, it stands for the run's own threshold, however fine that is."""
    given = st.query_params.get(name, "")
    chosen = int(given) / 100 if given.isdecimal() and len(given) < 4 and int(given) <= 100 else used
    st.session_state[f"url-{name}"] = round(100 * chosen)
    st.slider(label, 0, 100, format="%d%%", key=f"url-{name}", on_change=to_url(name))
    return chosen


def _words(share: Estimate) -> str:
    return "Cannot be known" if share.value is None else estimate_words(share)


def _sentence(point: OperatingPoint, total: int, unit: str) -> str:
    work = f"People would see {point.escalated:,} of {counted(total, unit)}"
    if not point.silent_miss.n:
        return f"{work}. With no known anomaly, misses cannot be counted."
    if point.silent_miss.value is None:
        return f"{work}. Nobody has decided any of the dismissed ones, so what they hide cannot be known."
    return f"{work}, and {point.missed:,} with a known anomaly would be dismissed unseen."
