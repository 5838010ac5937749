"""The report on a period for a model-risk committee, as one HTML file."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from casebench.core.domain.entries import IncidentDecision
from casebench.core.domain.incidents import Incident
from casebench.core.portfolio.limits import BreachSpan, has_limits
from casebench.core.portfolio.period import ModelPeriod, MonitoringGap, SeriesPeriod, began
from casebench.core.portfolio.report import ModelReport
from casebench.core.portfolio.rules import LimitEdit
from casebench.core.render import health, words
from casebench.core.render.html import render_document
from casebench.core.render.html.svg import Plot
from casebench.core.render.incidents import REASON_WORDS, incident_title, lead_summary
from casebench.data import clock, cycles
from casebench.data.rhythm import rhythm_of
from casebench.data.series import ALL, Rule, Scope
from casebench.data.wording import counted, listed
from casebench.evidence.charts import thinned

_WIDTH, _HEIGHT, _CHART_POINTS = 390, 140, 400
_QUIET_CHARTS = 6
"""A series with a breach or an incident always has a chart. The others fill up to this many."""


def render_model_report(report: ModelReport, signed_by: str | None = None) -> str:
    helpers = {"say": _Wording(report), "health": health, "counted": counted, "began": began}
    helpers |= {"number": words.number, "percent": words.percent}
    return render_document("model_report.html", report=report, signed_by=signed_by, **helpers)


def report_summary(report: ModelReport) -> str:
    return _Wording(report).overall() if report.model is None else _Wording(report).conclusion(report.models[0])


def _was(count: int) -> str:
    return "were" if count > 1 else "was"


@dataclass(frozen=True)
class _Wording:
    report: ModelReport

    def when(self, moment: int) -> str:
        """On the clock of the dataset's zone, as the period's days are."""
        return words.case_time(self.report.dataset, int(cycles.local(np.array([moment]), self.report.timezone)[0]))

    def day(self, moment: int) -> str:
        """Of something that a person did."""
        return clock.readable(int(cycles.local(np.array([moment]), self.report.timezone)[0]))[:10]

    def length(self, span: int) -> str:
        windows = words.has_numbered_windows(self.report.dataset)
        return counted(round(span / clock.DAY), "window") if windows else clock.lasting(span)

    def overall(self) -> str:
        models = self.report.models
        incidents = {each.incident_id for model in models for each in model.incidents}
        actions = {each.incident_id for model in models for each in model.actions}
        breached = [model for model in models if model.breaches]
        lasting = sum(any(each.back is None for each in model.breaches) for model in breached)
        unlimited = sum(not any(has_limits(each.rule) for each in model.series) for model in models if model.series)
        unseen, gappy = sum(not model.series for model in models), sum(bool(m.gaps and m.series) for m in models)
        still = f", and {lasting or 'none'} {_was(lasting)} still past one at its end" if breached else ""
        parts = [
            f"Of {counted(len(models), 'model')}, {len(breached) or 'none'} went past a limit in this period{still}.",
            f"There {_was(len(incidents))} {counted(len(incidents), 'incident') if incidents else 'no incident'}.",
            f"{counted(len(actions), 'action')} {'is' if len(actions) == 1 else 'are'} open." if actions else "",
            f"{counted(unlimited, 'model')} had no limits to be held to." if unlimited else "",
            f"{counted(unseen, 'model')} had no data at all." if unseen else "",
            f"{counted(gappy, 'model')} had gaps in monitoring." if gappy else "",
        ]
        return " ".join(filter(None, parts))

    def standing(self, model: ModelPeriod) -> tuple[str, str]:
        """A few words, and the class that colours them."""
        if not model.series:
            return "No data", "bad"
        if any(each.back is None for each in model.breaches):
            return "Past a limit", "bad"
        if self._going_on(model):
            return "Incident going on", "bad"
        if model.breaches:
            return "Back within limits", "caution"
        if any(each.state == "warning" for each in model.series):
            return "Warning", "caution"
        return (
            ("Within limits", "good")
            if any(has_limits(each.rule) for each in model.series)
            else ("No limits set", "caution")
        )

    def _going_on(self, model: ModelPeriod) -> list[Incident]:
        """At the period's end. One that people dismissed or accepted is no longer a worry."""
        worrying = (each for each in model.incidents if each.status not in ("dismissed", "accepted") or each.reasons)
        return [each for each in worrying if each.recovered_at is None or each.recovered_at >= self.report.period.end]

    def conclusion(self, model: ModelPeriod) -> str:
        parts, incidents = [self._against_limits(model)], model.incidents
        if model.series or incidents:
            parts.append(f"It had {counted(len(incidents), 'incident') if incidents else 'no incident'}.")
        noise = sum(each.status == "dismissed" for each in incidents)
        for count, what in ((len(self._going_on(model)), "still going on at the end"), (noise, "dismissed as noise")):
            parts += [f"{count if incidents[1:] else 'That'} {_was(count)} {what}."] if count else []
        if actions := len(model.actions):
            earlier = len({each.incident_id for each in model.actions} - {each.incident_id for each in incidents})
            carried = f", {earlier} of them" if 0 < earlier < actions else ""
            carried += " from an earlier period" if earlier else ""
            parts.append(f"{counted(actions, 'action')} {'is' if actions == 1 else 'are'} open{carried}.")
        if model.gaps and model.series:
            parts.append(f"Its monitoring has {counted(len(model.gaps), 'gap')}, listed below.")
        if model.changes:
            parts.append("Its owner or limits have been edited since the period began.")
        return " ".join(parts)

    def _against_limits(self, model: ModelPeriod) -> str:
        if not model.series:
            return "This model was not monitored in the period: it has no values."
        if lasting := [each for each in model.breaches if each.back is None]:
            first, side = lasting[0], "below" if lasting[0].worst < lasting[0].limit else "above"
            others = f" Also past a limit: {listed([health.metric_words(each.key) for each in lasting[1:]])}."
            what = (
                f"{health.metric_words(first.key)} was {side} {words.number(first.limit)} from {self.when(first.start)}"
            )
            return f"This model ended the period past a limit: {what}.{others if lasting[1:] else ''}"
        if model.breaches:
            longest = self.length(max(each.length for each in model.breaches))
            times = f"{len(model.breaches)} breaches, the longest of" if model.breaches[1:] else "a breach of"
            return f"This model had {times} {longest}, and was back within its limits at the end of the period."
        if not any(has_limits(each.rule) for each in model.series):
            return "No limits are set for this model, so it could breach none."
        warned = [health.metric_words(each.rows.key) for each in model.series if each.state == "warning"]
        return "This model had no breach of its limits" + (
            f", but ended with a warning on {listed(warned)}." if warned else "."
        )

    def limits(self, series: SeriesPeriod) -> str:
        return health.limit_words(LimitEdit.of(series.rule))

    def charted(self, model: ModelPeriod) -> list[SeriesPeriod]:
        troubled = {each.key for each in model.breaches} | {key for each in model.incidents for key in each.troubles}

        def telling(series: SeriesPeriod) -> tuple[bool, ...]:
            return series.rows.key not in troubled, series.rows.key.segment != ALL, not has_limits(series.rule)

        ordered = sorted(model.series, key=telling)
        return [each for place, each in enumerate(ordered) if place < _QUIET_CHARTS or each.rows.key in troubled]

    def chart(self, series: SeriesPeriod, model: ModelPeriod) -> Markup:
        period, rule, rows = self.report.period, LimitEdit.of(series.rule), thinned(series.rows, _CHART_POINTS)
        lines = [(rule.lower, "limit"), (rule.upper, "limit"), (rule.warn_lower, "warn"), (rule.warn_upper, "warn")]
        limits = [(value, css) for value, css in lines if value is not None]
        heights = [*rows.values.tolist(), *(value for value, _ in limits)]
        room = (max(heights) - min(heights)) / 12
        plot = Plot((period.start, period.end), (min(heights) - room, max(heights) + room), _WIDTH, _HEIGHT)
        marks = []
        for incident in (each for each in model.incidents if rows.key in each.troubles):
            trouble = incident.troubles[rows.key]
            span = np.clip([trouble.since, trouble.until or series.rows.times[-1]], period.start, period.end)
            marks.append(plot.band(span, [plot.y[0]] * 2, [plot.y[1]] * 2, "trouble"))
        marks += [plot.line([each.time] * 2, plot.y, "event") for each in model.releases if each.scope.covers(rows.key)]
        marks += [plot.line(plot.x, [value] * 2, css) for value, css in limits]
        # The line is broken at each gap.
        times = series.rows.times
        breaks = rows.times.searchsorted(times[:-1][np.diff(times) > rhythm_of(times).overdue_after], side="right")
        marks.append(plot.line(np.insert(rows.times, breaks, 0), np.insert(rows.values, breaks, np.nan), "series"))
        ends: dict[float, str] = {period.start: self.when(period.start), period.end: self.when(period.end - clock.DAY)}
        if not words.has_numbered_windows(self.report.dataset):
            ends = {period.start: str(period.first_day), period.end: str(period.last_day)}
        return plot.figure(f"{health.metric_words(rows.key)} over the period", ends, *marks)

    def breach_length(self, breach: BreachSpan) -> str:
        return ("At least " if breach.back is None else "") + self.length(breach.length)

    def worst(self, breach: BreachSpan) -> str:
        return health.rounded(breach.worst, Rule(Scope(), lower=breach.limit))

    def title(self, incident: Incident) -> str:
        return incident_title(incident)

    def course(self, incident: Incident) -> str:
        if (ended := incident.recovered_at) is None:
            return f"From {self.when(began(incident))}, and still going on in the latest data"
        return f"From {self.when(began(incident))} to {self.when(ended)} ({self.length(ended - began(incident))})"

    def finding(self, incident: Incident) -> str:
        return (
            "A case waits for a blind review." if incident.lead.blind else lead_summary(incident, self.report.dataset)
        )

    def cause(self, incident: Incident) -> str:
        resolved = (
            each for each in incident.history[::-1] if isinstance(each, IncidentDecision) and each.status == "resolved"
        )
        return next((each.note for each in resolved), "None is on the record.")

    def decision(self, incident: Incident) -> str:
        entry, status = incident.decision, incident.status
        if status == "open":
            return "A dismissal waits for a second person." if "awaiting_second" in incident.reasons else "None yet."
        if entry is None:
            return f"{status.capitalize()}, by decisions on each of its cases."
        lasts = f" until {entry.until}" if entry.until else " as the new normal" if status == "accepted" else ""
        reason = "" if status == "resolved" else entry.note
        by = f"by {entry.actor} on {self.day(entry.recorded_at)} (entry {entry.seq})"
        return f"{status.capitalize()}{lasts} {by}. {reason}"

    def time_to_close(self, incident: Incident) -> str:
        entry = incident.decision
        if incident.status in ("open", "acknowledged"):
            return "Not closed"
        if entry is None or words.has_numbered_windows(self.report.dataset):
            return "Closed, after a time that is not known"
        return f"{clock.lasting(max(0, entry.recorded_at - incident.counted[0].as_of))} from its first case"

    def action(self, incident: Incident) -> str:
        if incident.reasons:
            return ". ".join(REASON_WORDS[reason] for reason in incident.reasons)
        return "Being worked on" if incident.status == "acknowledged" else "Tolerated while it lasts"

    def gap(self, gap: MonitoringGap, model: ModelPeriod) -> str:
        whole = set(gap.series) >= {each.rows.key for each in model.series}
        which = "Every series" if whole else listed([health.metric_words(key) for key in gap.series], most=8)
        if gap.after is None:
            return f"{which}: no values before {self.when(gap.until or 0)}."
        if gap.until is None:
            return f"{which}: no values after {self.when(gap.after)}."
        span = f"{self.when(gap.after)} and {self.when(gap.until)} ({self.length(gap.until - gap.after)})"
        return f"{which}: no values between {span}."
