"""Models against metrics."""

from collections import Counter
from collections.abc import Sequence

from casebench.core.domain.datasets import Dataset
from casebench.core.portfolio.health import ModelHealth, SeriesHealth
from casebench.core.portfolio.limits import LimitState
from casebench.core.render import words
from casebench.core.render.health import STATE_WORDS, health_sentence, rounded
from casebench.data.series import ALL
from casebench.data.windows import DRIFT, MISSING
from casebench.data.wording import counted
from casebench.pages.review.rows import sparkline
from casebench.pages.shell.blind_mode import blind_mode
from casebench.pages.shell.links import linked
from casebench.pages.shell.text import Content, Html, Tone, badge, show, tag

STATE_TONES: dict[LimitState, Tone] = {"no_limit": "grey", "within": "green", "warning": "amber", "past_limit": "red"}
TREND_WORDS = {"rising": "↗ Rising", "falling": "↘ Falling", "steady": "→ Steady", None: ""}


def telling_metrics(models: Sequence[ModelHealth]) -> list[str]:
    """Those that most models have come first; of equals, those with limits, then those with incidents.

    A feature's own series come last.
    """
    shared, limited = Counter[str](), Counter[str]()
    troubled = Counter(each.lead.key.metric for model in models for each in model.incidents)
    for model in models:
        for metric, series in model.by_metric.items():
            shared[metric] += 1
            limited[metric] += series.state != "no_limit"
    return sorted(shared, key=lambda m: (m.startswith((DRIFT, MISSING)), -shared[m], -limited[m], -troubled[m], m))


def model_grid(dataset: Dataset, models: Sequence[ModelHealth], metrics: Sequence[str]) -> None:
    columns = f"--metrics:{len(metrics)}"
    names = ["Model", *(metric.replace("_", " ") for metric in metrics), "Latest data", "Open incidents"]
    show(tag("div", *(tag("div", name, css="line") for name in names), css="grid heads muted small", style=columns))
    for place, model in enumerate(models):
        cells = [_name(model, dataset), *(_cell(model.by_metric.get(metric), dataset) for metric in metrics)]
        row = tag("div", *cells, freshness(model, dataset), _incidents(model), css="grid", style=columns)
        linked("row", row, "model", f"Open model number {place + 1}", dataset=dataset.name, model=model.model)


def freshness(model: ModelHealth, dataset: Dataset) -> Html:
    labels = model.labels_at
    data = tag("div", words.case_time(dataset, model.data_at), " ", badge("Late", "amber") if model.late else None)
    behind = "up to date" if labels == model.data_at else labels and f"to {words.case_time(dataset, labels)}"
    return tag("div", data, tag("div", f"Labels {behind}" if behind else None, css="muted"), css="small")


def _name(model: ModelHealth, dataset: Dataset) -> Html:
    said = health_sentence(model, dataset)
    title = tag(
        "div", tag("strong", model.model), tag("span", f" · {', '.join(model.owners)}", css="muted"), css="line"
    )
    return tag("div", title, tag("div", f"It {said}.", css="muted small"))


def _cell(series: SeriesHealth | None, dataset: Dataset) -> Html:
    if series is None:
        return tag("div", "–", css="muted absent")
    state: Content = tag("span", STATE_WORDS[series.state], css="muted")
    if series.state in ("warning", "past_limit"):
        state = badge(STATE_WORDS[series.state], STATE_TONES[series.state])
    notes = [TREND_WORDS[series.trend]] + ([] if series.key.segment == ALL else [series.key.segment])
    notes = [f"As of {words.case_time(dataset, series.at)}", *notes[1:]] if series.late else notes
    return tag(
        "div",
        tag("div", series.key.metric.replace("_", " "), css="metric muted small"),
        tag("div", tag("strong", rounded(series.value, series.rule)), sparkline(series.recent), css="latest"),
        tag("div", state, css="line small"),
        tag("div", " · ".join(filter(None, notes)), css="line muted small"),
    )


def _incidents(model: ModelHealth) -> Html:
    if not model.incidents:
        return tag("div", "Hidden" if blind_mode() else "No incident", css="muted small")
    waiting, others = len(model.waiting), len(model.incidents) - len(model.waiting)
    needs = badge(f"{waiting:,} {'needs' if waiting == 1 else 'need'} attention", "amber") if waiting else None
    return tag("div", needs, tag("div", f"{counted(others, 'incident')} in hand" if others else None, css="small"))
