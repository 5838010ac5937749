"""Model: how has this model done, and what was decided about it?"""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.incidents import Incident
from casebench.core.portfolio.health import ModelHealth, is_open, model_world, portfolio_health
from casebench.core.portfolio.rules import LimitEdit
from casebench.core.render import words
from casebench.core.render.health import STATE_WORDS, health_sentence, limit_words, metric_words, rounded
from casebench.core.workflows.models import decisions_on_model
from casebench.core.workflows.workspace import Store, open_store
from casebench.data import clock
from casebench.data.series import Series, SeriesKey, World
from casebench.data.windows import FIRST_WINDOW, window_number
from casebench.pages.portfolio.choosing import chosen_dataset, shown_incidents
from casebench.pages.portfolio.editing import editing_panel
from casebench.pages.portfolio.grid import STATE_TONES, TREND_WORDS
from casebench.pages.portfolio.history_chart import history_figure
from casebench.pages.portfolio.reporting import report_panel
from casebench.pages.review.incident_list import incident_rows
from casebench.pages.shell.badges import action_badge
from casebench.pages.shell.blind_mode import blind_mode, mark_as_shown
from casebench.pages.shell.charts import draw
from casebench.pages.shell.fragments import lazy_tabs
from casebench.pages.shell.links import link, url_choice
from casebench.pages.shell.text import Content, badge, headline, muted, show, table

_MOST_ROWS = 30


def main() -> None:
    store = open_store()
    dataset = chosen_dataset(store)
    run, incidents = shown_incidents(store, dataset)
    models = {each.model: each for each in portfolio_health(store, dataset.name, incidents)}
    world = model_world(store, dataset.name, name := st.query_params.get("model") or next(iter(models)))
    model = models[name]
    own = [
        each for each in incidents if each.severity != "none" and any(case.key.model == name for case in each.counted)
    ]
    headline(f"{name} {health_sentence(model, dataset)}.", f"Owner: {', '.join(model.owners)}")
    chart = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        key = _chosen_series(model)
        rows = _in_range(world, world.by_key[key])
        link("models", "All models", ":material/arrow_back:", dataset=dataset.name)
    with chart:
        if len(rows):
            draw(history_figure(world, rows, own), "The series with its limits, releases and incidents", 300, "history")
        else:
            show(muted("This series has no values in that range."))
    panels: dict[str, Callable[[], None]] = {
        "Series": partial(_series_table, model, dataset),
        "Incidents": partial(_incidents, store, run, dataset, name, own),
        "Decisions": partial(_decisions, store, dataset, name),
        "Owner and limits": partial(editing_panel, store, world, key),
        "Report": partial(report_panel, store, dataset, name, model.data_at),
    }
    lazy_tabs(panels, "model-tab")


def _chosen_series(model: ModelHealth) -> SeriesKey:
    keys = {f"{each.key.metric}/{each.key.segment}": each.key for each in model.series}
    live = [
        key for each in model.incidents for key in each.troubles if key.model == model.model and key in keys.values()
    ]
    first = live[0] if live and model.worst.state not in ("warning", "past_limit") else model.worst.key
    labels = {name: metric_words(key) for name, key in keys.items()}
    return keys[url_choice("series", "Series", labels, f"{first.metric}/{first.segment}")]


def _in_range(world: World, series: Series) -> Series:
    first, last = min(int(one.times[0]) for one in world.series), max(int(one.times[-1]) for one in world.series)
    key = f"range-{world.name}-{series.key.model}-{last // clock.DAY}"
    if world.window_rows:
        ends = window_number(first), max(window_number(last), window_number(first) + 1)
        start, end = (FIRST_WINDOW + number * clock.DAY for number in st.slider("Windows", *ends, ends, key=key))
    else:
        whole = clock.to_datetime(first).date(), clock.to_datetime(last).date()
        picked = st.date_input(
            "Range", whole, date.min, date.max, key=key, format="YYYY-MM-DD", label_visibility="collapsed"
        )
        # While a range is being picked, it has only its start.
        start, end = (clock.from_iso(day.isoformat()) for day in [*picked, *whole[len(picked) :]])
    return series.take(slice(*series.times.searchsorted([start, end + clock.DAY])))


def _series_table(model: ModelHealth, dataset: Dataset) -> None:
    rows: list[list[Content]] = [
        [
            metric_words(each.key),
            rounded(each.value, each.rule),
            words.case_time(dataset, each.at),
            TREND_WORDS[each.trend],
            limit_words(LimitEdit.of(each.rule)),
            None if each.state == "no_limit" else badge(STATE_WORDS[each.state], STATE_TONES[each.state]),
        ]
        for each in model.series
    ]
    show(table(["Series", "Latest value", "From", "Trend", "Limits", ""], rows))


def _incidents(store: Store, run: str | None, dataset: Dataset, model: str, incidents: Sequence[Incident]) -> None:
    if not (run and incidents):
        show(muted("This model has had no incident." if run else "Its incidents are not shown."))
        return
    with st.container(gap=None):
        incident_rows(store, run, dataset, sorted(incidents, key=lambda each: not is_open(each))[:_MOST_ROWS])
    if len(incidents) > _MOST_ROWS:
        link("queue", f"See all {len(incidents):,}", ":material/arrow_forward:", run=run, show="all", of=model)


def _decisions(store: Store, dataset: Dataset, model: str) -> None:
    if blind_mode() or not (decisions := decisions_on_model(store, dataset.name, model, _MOST_ROWS)):
        show(muted("They are hidden in blind mode." if blind_mode() else "Nobody has decided a case of this model."))
        return
    mark_as_shown(store, (decision.case_id for decision in decisions))
    rows: list[list[Content]] = [
        [
            action_badge(each.ruling.action),
            f"{metric_words(each.basis.key)}, {words.case_time(dataset, each.basis.as_of)}",
            f"{words.conclusion(each)}. {each.ruling.note}",
            f"{each.actor}, {clock.minute(each.recorded_at)}",
        ]
        for each in decisions
    ]
    show(table(["Decision", "Case", "Conclusion", "By"], rows))
    link("decisions", "Search the whole record", ":material/gavel:", search=model)


if __name__ == "__main__":
    main()
